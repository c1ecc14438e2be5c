#include "runtime/startup/pmi/pmi_client.hpp"

#include "base/error.hpp"
#include "runtime/startup/environment.hpp"
#include "runtime/startup/kernel_files.hpp"
#include "runtime/startup/sealing.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

namespace missive {
namespace {

constexpr std::size_t longest_message = 65536;
constexpr std::size_t length_digits = 6;

// A value is cut into pieces, each of which starts by saying whether it is the last.
constexpr char more_follows = 'm';
constexpr char last_piece = 'e';

std::string key_of(std::string_view name, int owner, std::size_t piece) {
  return format("missive-{}-{}-{}", name, owner, piece);
}

/// PMI-2's parts end in a semicolon, and two in a row stand for one.
std::vector<std::string> split_parts(std::string_view text) {
  std::vector<std::string> parts(1);
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] != ';')
      parts.back() += text[at];
    else if (text.substr(at).starts_with(";;"))
      parts.back() += text[at++];
    else
      parts.emplace_back();
  }
  return parts;
}

[[noreturn]] void reject(std::string_view command, std::string_view answer) {
  fail(errc::system, "the launcher answered the PMI request \"{}\" with \"{}\"", command,
       answer.substr(0, 200));
}

} // namespace

std::string_view pmi_client::reply::field(std::string_view key) const {
  const auto found = fields.find(key);
  return found != fields.end() ? std::string_view(found->second) : "";
}

bool pmi_client::reply::failed() const {
  return !field("rc").empty() && field("rc") != "0";
}

void pmi_client::introduce(int id) {
  ask("initack", {{"pmiid", format("{}", id)}}, "initack");
  for (const std::string_view key : {"size", "rank", "debug"}) {
    const reply setting = receive();
    const int value = parse_number<int>(setting.field(key)).value_or(-1);
    if (setting.field("cmd") != "set" || value < 0)
      reject("initack", setting.text);
    if (key != "debug")
      (key == "size" ? size : rank) = value;
  }
}

void pmi_client::greet(int version) {
  const auto offer = [&](int wanted) {
    return exchange("init", {{"pmi_version", wanted == 2 ? "2" : "1"},
                             {"pmi_subversion", wanted == 2 ? "0" : "1"}});
  };
  reply answer = offer(version);
  if (const int other = 3 - version; parse_number<int>(answer.field("pmi_version")) == other) {
    version = other;
    if (answer.failed())
      answer = offer(version);
  }
  if (answer.failed() || answer.field("cmd") != "response_to_init")
    reject("init", answer.text);

  second_version_ = version == 2;
  if (second_version_) {
    const std::string_view job = environment_text("PMI_JOBID");
    answer = ask("fullinit",
                 {{"pmijobid", job}, {"pmirank", format("{}", rank)}, {"threaded", "FALSE"}});
    store_ = ask("job-getid").field("jobid");
  } else {
    // The limit counts a terminator, and a piece has its mark. Slurm reads lines of up to 1024
    // bytes.
    const auto limit = parse_number<int>(ask("get_maxes", {}, "maxes").field("vallen_max"));
    piece_size_ = std::clamp(limit.value_or(768), 16, 768) - 2;
    store_ = ask("get_my_kvsname", {}, "my_kvsname").field("kvsname");
    answer = ask("get_appnum", {}, "appnum");
  }
  // A launcher that has no such notion answers -1.
  app_number = std::max(0, parse_number<int>(answer.field("appnum")).value_or(0));
}

void pmi_client::put(std::string_view name, std::string_view value) {
  const std::string text = to_base64(value);
  for (std::size_t piece = 0; piece * piece_size_ <= text.size(); ++piece) {
    const std::string key = key_of(name, rank, piece);
    const std::string marked =
        ((piece + 1) * piece_size_ <= text.size() ? more_follows : last_piece) +
        text.substr(piece * piece_size_, piece_size_);
    if (second_version_)
      ask("kvs-put", {{"key", key}, {"value", marked}});
    else
      ask("put", {{"kvsname", store_}, {"key", key}, {"value", marked}}, "put_result");
  }
}

void pmi_client::fence() {
  if (second_version_)
    ask("kvs-fence");
  else
    ask("barrier_in", {}, "barrier_out");
}

std::string pmi_client::get(int owner, std::string_view name) {
  std::string text;
  for (std::size_t piece = 0;; ++piece) {
    const std::string marked = get_piece(key_of(name, owner, piece));
    text.append(marked, 1);
    if (marked[0] == last_piece)
      return from_base64(text);
  }
}

std::string pmi_client::get_piece(const std::string& key) {
  const reply answer = second_version_
                           ? ask("kvs-get", {{"jobid", store_}, {"srcid", "-1"}, {"key", key}})
                           : ask("get", {{"kvsname", store_}, {"key", key}}, "get_result");
  const std::string_view marked = answer.field("value");
  if (!marked.starts_with(more_follows) && !marked.starts_with(last_piece))
    reject("get " + key, answer.text);
  return std::string(marked);
}

void pmi_client::finalize() {
  ask("finalize", {}, second_version_ ? "" : "finalize_ack");
}

void pmi_client::abort(int status) noexcept {
  const std::string code = format("{}", status);
  const bool sent =
      second_version_ ? send("abort", {{"isworld", "TRUE"}, {"exitcode", code}, {"msg", "aborted"}})
                      : send("abort", {{"exitcode", code}});
  // Hydra reports `status` only if this process is still there, and Slurm only if it has exited.
  pollfd hang_up{socket_, POLLRDHUP, 0};
  if (sent && !is_slurms_pmi())
    ::poll(&hang_up, 1, 500);
}

bool pmi_client::send(std::string_view command, request words) const noexcept {
  std::string text = format("cmd={}", command);
  for (const auto& [key, value] : words) {
    if (value.empty())
      continue;
    text += format("{}{}=", second_version_ ? ';' : ' ', key);
    for (const char letter : value)
      text.append(second_version_ && letter == ';' ? 2 : 1, letter);
  }
  text = second_version_ ? format("{:<{}}{};", text.size() + 1, length_digits, text) : text + '\n';
  for (std::string_view rest = text; !rest.empty();) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(::send(socket_, rest.data(), rest.size(), MSG_NOSIGNAL));
    if (count < 0)
      return false;
    rest.remove_prefix(static_cast<std::size_t>(count));
  }
  return true;
}

void pmi_client::read_more() {
  if (unread_.size() > longest_message)
    fail(errc::system, "the launcher's PMI reply is longer than {} bytes", longest_message);
  pollfd readable{socket_, POLLIN, 0};
  TEMP_FAILURE_RETRY(::poll(&readable, 1, -1));
  std::array<char, 2048> block{};
  const ssize_t count = TEMP_FAILURE_RETRY(::read(socket_, block.data(), block.size()));
  if (count <= 0)
    fail(errc::system, "the launcher's PMI connection broke off in place of a reply");
  unread_.append(block.data(), static_cast<std::size_t>(count));
}

std::string pmi_client::take_message() {
  std::size_t start = 0;
  std::size_t end = 0;
  if (second_version_) {
    while (unread_.size() < length_digits)
      read_more();
    std::string digits = unread_.substr(0, length_digits);
    std::erase(digits, ' ');
    const auto length = parse_number<std::size_t>(digits);
    if (!length)
      fail(errc::system, "the launcher's PMI-2 reply starts with \"{}\", which is no length",
           digits);
    start = length_digits;
    end = start + *length;
    while (unread_.size() < end)
      read_more();
  } else {
    while ((end = unread_.find('\n')) == std::string::npos)
      read_more();
  }
  std::string message = unread_.substr(start, end - start);
  unread_.erase(0, second_version_ ? end : end + 1);
  return message;
}

pmi_client::reply pmi_client::receive() {
  reply answer{take_message(), {}};
  const auto add_all = [&](const auto& words) {
    for (const std::string_view word : words)
      if (const std::size_t equals = word.find('='); equals != std::string_view::npos)
        answer.fields.emplace(word.substr(0, equals), word.substr(equals + 1));
  };
  if (second_version_)
    add_all(split_parts(answer.text));
  else
    add_all(split(answer.text, ' '));
  return answer;
}

pmi_client::reply pmi_client::exchange(std::string_view command, request words) {
  if (!send(command, words))
    fail_with_errno("write to the launcher's PMI connection");
  return receive();
}

pmi_client::reply pmi_client::ask(std::string_view command, request words,
                                  std::string_view answer) {
  reply result = exchange(command, words);
  const std::string expected =
      answer.empty() ? format("{}-response", command) : std::string(answer);
  if (result.failed() || result.field("cmd") != expected)
    reject(command, result.text);
  return result;
}

} // namespace missive
