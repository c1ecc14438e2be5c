#include "tools/mpiexec/recording/trace.hpp"

#include "runtime/startup/record.hpp"
#include "tools/mpiexec/recording/json_text.hpp"

#include <chrono>

namespace missive {

using recording::activity_kind;

trace_writer::trace_writer(std::string path, const job_layout& layout)
    : file_(std::move(path)), layout_(layout),
      start_(
          std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count()) {
  file_.write(R"({"displayTimeUnit":"ns","traceEvents":[)");
}

void trace_writer::add(int rank, const recording::report& news) {
  if (!names_.contains(rank)) {
    const std::string& host = layout_.host_name_of(rank);
    const std::string about = format(R"({{"ph":"M","pid":{},"name":"process_)", rank + 1);
    file_.write(format("{0}\n{1}name\",\"args\":{{\"name\":{2}}}}},\n"
                       "{1}sort_index\",\"args\":{{\"sort_index\":{3}}}}}",
                       names_.empty() ? "" : ",", about,
                       json_text(format("rank {} on {}", rank, host)), rank));
  }
  std::vector<std::string>& names = names_[rank];
  for (const std::string& name : news.names)
    names.push_back(json_text(name));
  for (const recording::event& one : news.events)
    write(rank, news.thread, one);
  dropped_ += news.dropped;
}

void trace_writer::write(int rank, std::uint32_t thread, const recording::event& one) {
  const auto time_of = [&](std::uint64_t nanoseconds) {
    return static_cast<double>(static_cast<std::int64_t>(nanoseconds) - start_) / 1000;
  };
  // Viewers keep the number 0 for the idle task, and want no two threads to have the same.
  const std::string place =
      format(",\n{{\"pid\":{},\"tid\":{},", rank + 1, rank + 1 + (thread * layout_.hosts.size()));
  const std::string start = format("{}\"ts\":{:.3f},", place, time_of(one.start));
  ++written_;
  if (one.kind == activity_kind::gpu) {
    // These overlap, so they get tracks of their own.
    const std::string what = format(R"("cat":"gpu","name":"GPU {}","id":{})",
                                    one.bytes != 0 ? "copy" : "work", written_);
    file_.write(format(R"({}"ph":"b",{},"args":{{"bytes":{}}}}})", start, what, one.bytes));
    file_.write(
        format(R"({}"ts":{:.3f},"ph":"e",{}}})", place, time_of(one.start + one.duration), what));
  } else if (one.kind >= activity_kind::send) {
    const bool sends = one.kind == activity_kind::send;
    file_.write(format(R"({}"ph":"X","dur":0,"cat":"message","name":"{}","bind_id":"0x{:x}",)"
                       R"("flow_{}":true,"args":{{"{}":{},"tag":{},"bytes":{}}}}})",
                       start, sends ? "send" : "match", one.duration, sends ? "out" : "in",
                       sends ? "to" : "source", one.subject, one.tag, one.bytes));
  } else {
    const std::vector<std::string>& names = names_[rank];
    record_reader::require(one.subject < names.size());
    file_.write(format(R"({}"ph":"X","dur":{:.3f},"cat":"{}","name":{}}})", start,
                       static_cast<double>(one.duration) / 1000,
                       one.kind == activity_kind::call ? "call" : "actor", names[one.subject]));
  }
}

std::string trace_writer::finish() {
  file_.write("\n]}\n");
  file_.close();
  std::string summary = format("the trace of {} events is in {}", written_, file_.path());
  if (dropped_ != 0)
    summary += format("; {} later ones were left out (see MISSIVE_TRACE_EVENTS)", dropped_);
  return summary;
}

} // namespace missive
