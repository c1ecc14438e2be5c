#include "tools/mpiexec/options.hpp"

#include "base/error.hpp"
#include "runtime/recording/records.hpp"
#include "runtime/startup/environment.hpp"
#include "runtime/startup/kernel_files.hpp"

#include <getopt.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <utility>

namespace missive {
namespace {

/// What has been read so far, and the option at hand.
struct reading {
  job_options job;
  app_options app;
  std::string option;
  std::vector<std::string> values;
};

struct option_rule {
  /// Each works with one dash or two, as other launchers' do.
  std::vector<const char*> names;
  std::vector<std::string_view> value_names;
  void (*apply)(reading&);
  std::string_view help;
};

int whole_number(std::string_view source, std::string_view text, int least) {
  const int number = parse_number<int>(text).value_or(-1);
  if (number < least)
    fail(errc::invalid_argument, "{} needs a whole number of at least {}, not \"{}\"", source,
         least, text);
  return number;
}

void assign(variables& environment, const std::string& name, const std::string& value) {
  if (name.empty() || name.find('=') != std::string::npos)
    fail(errc::invalid_argument, "\"{}\" cannot be the name of an environment variable", name);
  environment[name] = value;
}

void export_variable(reading& state) {
  // A bare name asks for what every rank inherits anyway.
  const std::string& text = state.values[0];
  if (const std::size_t equals = text.find('='); equals != std::string::npos)
    assign(state.job.apps.empty() ? state.job.environment : state.app.environment,
           text.substr(0, equals), text.substr(equals + 1));
}

void add_hosts(reading& state, const host_list& more) {
  state.app.hosts.insert(state.app.hosts.end(), more.begin(), more.end());
}

int count_of(const reading& state) {
  return whole_number(state.option, state.values[0], 1);
}

deadlock_policy parse_policy(std::string_view source, std::string_view text) {
  constexpr std::array<std::string_view, 3> names{"end", "report", "ignore"};
  const auto* const found = std::ranges::find(names, text);
  if (found == names.end())
    fail(errc::invalid_argument, "{} needs end, report or ignore, not \"{}\"", source, text);
  return static_cast<deadlock_policy>(found - names.begin());
}

/// Without the check, `--profile ./app` would overwrite the program.
std::string output_path(const reading& state, std::string_view ending) {
  const std::string_view path = state.values[0];
  if (!path.ends_with(ending))
    fail(errc::invalid_argument, "{} needs the name of a file that ends in {}, not \"{}\"",
         state.option, ending, path);
  return std::string(path);
}

void ignore(reading& /*state*/) {}
void show_help(reading& state);

std::vector<option_rule> option_rules() {
  return {
      {{"n", "np", "c"},
       {"N"},
       [](reading& state) { state.app.ranks = count_of(state); },
       "Start N ranks of this program. The default is one for each slot, or each CPU."},
      {{"ppn", "N", "npernode", "perhost"},
       {"N"},
       [](reading& state) { state.job.ranks_per_host = count_of(state); },
       "Give each host N ranks in a turn, whatever its slots."},
      {{"host", "hosts", "H"},
       {"HOST[:N],..."},
       [](reading& state) { add_hosts(state, parse_host_list(state.values[0], state.option)); },
       "Run this program on these hosts, each with N slots or one. The first program's hosts are\n"
       "      the default for the others, and those of a Slurm or PBS job for the first."},
      {{"hostfile", "f", "machinefile"},
       {"FILE"},
       [](reading& state) { add_hosts(state, read_hostfile(state.values[0])); },
       "The same, with a line for each host: HOST, HOST:N or HOST slots=N."},
      {{"x"},
       {"NAME[=VALUE]"},
       export_variable,
       "Set a variable: before the first program for all, before a later one for that one."},
      {{"env"},
       {"NAME", "VALUE"},
       [](reading& state) { assign(state.app.environment, state.values[0], state.values[1]); },
       "Set a variable for this program. NAME=VALUE works too."},
      {{"genv"},
       {"NAME", "VALUE"},
       [](reading& state) { assign(state.job.environment, state.values[0], state.values[1]); },
       "Set a variable for all programs. NAME=VALUE works too."},
      {{"wdir", "wd"},
       {"FOLDER"},
       [](reading& state) { state.app.folder = state.values[0]; },
       "Run this program in FOLDER. The first program's is the default for the others."},
      {{"bind-to"},
       {"PART[:N]"},
       [](reading& state) { parse_bind_to(state.values[0], state.job.binding); },
       "Bind each rank to N parts: none (the default), hwthread, core, l1cache, l2cache,\n"
       "      l3cache, numa or package (socket)."},
      {{"map-by"},
       {"[ppr:N:]PART[:PE=M]"},
       [](reading& state) { parse_map_by(state.values[0], state.job.binding); },
       "Deal ranks out to parts in turn, N at a time, and bind each to its part or to M cores."},
      {{"tag-output", "prepend-rank", "l"},
       {},
       [](reading& state) { state.job.tag_output = true; },
       "Start each line of output with [RANK]."},
      {{"timeout"},
       {"SECONDS"},
       [](reading& state) {
         state.job.timeout = std::chrono::seconds(whole_number(state.option, state.values[0], 0));
       },
       "End the job with status 124 after this long. The default is $MPIEXEC_TIMEOUT."},
      {{"usize"},
       {"N"},
       [](reading& state) {
         state.job.environment["MPIEXEC_UNIVERSE_SIZE"] = format("{}", count_of(state));
       },
       "Give MPI_UNIVERSE_SIZE this value. The default is the number of slots, or of CPUs."},
      {{"survive"},
       {},
       [](reading& state) { state.job.survive = true; },
       "Go on when a rank dies, and tell the others. The status is that of the survivors."},
      {{"on-deadlock"},
       {"ACTION"},
       [](reading& state) { state.job.on_deadlock = parse_policy(state.option, state.values[0]); },
       "end (the default: report it, and exit with 125), report or ignore. $MPIEXEC_ON_DEADLOCK "
       "too."},
      {{"check"},
       {},
       [](reading& state) { state.job.environment["MISSIVE_CHECK"] = "1"; },
       "Find mismatched datatypes, roots, counts and operations, and leaked requests."},
      {{"profile"},
       {"FILE.html"},
       [](reading& state) { state.job.profile = output_path(state, ".html"); },
       "Write a page that shows where the time went, and who sent what to whom."},
      {{"trace"},
       {"FILE.json"},
       [](reading& state) { state.job.trace = output_path(state, ".json"); },
       "Write a timeline of calls, messages, actors and GPU copies for Perfetto."},
      {{"prefix"},
       {"FOLDER"},
       [](reading& state) { state.job.remote.prefix = std::filesystem::absolute(state.values[0]); },
       "Where Missive is installed on the other hosts. The default is the same as here."},
      {{"launcher", "bootstrap"},
       {"NAME"},
       [](reading& state) { state.job.remote.launcher = state.values[0]; },
       "Reach other hosts by ssh, slurm (the default in a Slurm job), or fork (they are all "
       "here)."},
      {{"launcher-exec", "bootstrap-exec"},
       {"PROGRAM"},
       [](reading& state) { state.job.remote.program = state.values[0]; },
       "Run PROGRAM HOST COMMAND in place of ssh, or PROGRAM in place of srun."},
      {{"fan-out"},
       {"N"},
       [](reading& state) { state.job.remote.fan_out = count_of(state); },
       "Reach at most N hosts from here, and the rest from those. The default is 64."},
      {{"host-timeout"},
       {"SECONDS"},
       [](reading& state) { state.job.remote.timeout_seconds = count_of(state); },
       "End the job if a host doesn't answer for this long. The default is 20."},
      {{"oversubscribe", "allow-run-as-root", "use-hwthread-cpus", "genvall", "envall"},
       {},
       ignore,
       "Accepted for other launchers' sake: mpiexec does this unasked."},
      {{"iface", "genvlist", "envlist"}, {"VALUE"}, ignore, "Accepted and ignored."},
      {{"mca", "gmca", "prtemca", "pmixmca"}, {"KEY", "VALUE"}, ignore, "Accepted and ignored."},
      {{"version", "V"},
       {},
       [](reading& state) { state.job.answer = "mpiexec (Missive) " MISSIVE_VERSION; },
       "Print the version."},
      {{"help", "h"}, {}, show_help, "Print this text."},
  };
}

void show_help(reading& state) {
  std::string& text = state.job.answer;
  text = "Usage: mpiexec [OPTION...] PROGRAM [ARGUMENT...] [: [OPTION...] PROGRAM ...]\n\n"
         "Runs a job, with Missive in place of the MPI that PROGRAM was built for.\n"
         "Every option works with one dash or two.\n";
  for (const option_rule& rule : option_rules()) {
    for (const std::string_view name : rule.names)
      text += format("{}{}{}", name == rule.names[0] ? "\n  " : ", ", name.size() > 4 ? "--" : "-",
                     name);
    for (const std::string_view value : rule.value_names)
      text += format(" {}", value);
    text += format("\n      {}", rule.help);
  }
}

void take_values(const option_rule& rule, std::span<char*> words, reading& state) {
  state.values.clear();
  if (rule.value_names.empty())
    return;
  const std::string_view first = optarg;
  const std::size_t equals = rule.value_names[0] == "NAME" ? first.find('=') : first.npos;
  state.values.emplace_back(first.substr(0, equals));
  if (equals != first.npos)
    state.values.emplace_back(first.substr(equals + 1));
  else if (rule.value_names.size() == 2 && std::cmp_less(optind, words.size()))
    state.values.emplace_back(words[optind++]);
  if (state.values.size() < rule.value_names.size())
    fail(errc::invalid_argument, "{} needs two values; see mpiexec --help", state.option);
}

/// Applies the options that follow `words[0]`, and returns the words after them.
std::span<char*> read_options(std::span<char*> words, reading& state) {
  const std::vector<option_rule> rules = option_rules();
  std::vector<option> table;
  for (std::size_t index = 0; index < rules.size(); ++index)
    for (const char* name : rules[index].names)
      table.push_back({name, rules[index].value_names.empty() ? no_argument : required_argument,
                       nullptr, static_cast<int>(index)});
  table.emplace_back();

  optind = 0;
  while (state.job.answer.empty()) {
    const int word = std::max(optind, 1);
    int entry = 0;
    // "+" stops at the program's name, and ":" leaves the error messages to us.
    const int found = ::getopt_long_only(static_cast<int>(words.size()), words.data(),
                                         "+:", table.data(), &entry);
    if (found < 0)
      break;
    state.option = split(words[word], '=')[0];
    if (found == ':')
      fail(errc::invalid_argument, "{} needs a value; see mpiexec --help", state.option);
    // getopt accepts abbreviations, but another launcher's -p must not pass for one of ours.
    if (found == '?' || !state.option.ends_with(table[entry].name))
      fail(errc::invalid_argument, "mpiexec has no option {}; see mpiexec --help", words[word]);
    take_values(rules[found], words, state);
    rules[found].apply(state);
  }
  return words.subspan(optind);
}

} // namespace

job_options parse_options(std::span<char*> arguments) {
  reading state;
  if (const std::string_view limit = environment_text("MPIEXEC_TIMEOUT"); !limit.empty())
    state.job.timeout = std::chrono::seconds(whole_number("MPIEXEC_TIMEOUT", limit, 0));
  if (const std::string_view action = environment_text("MPIEXEC_ON_DEADLOCK"); !action.empty())
    state.job.on_deadlock = parse_policy("MPIEXEC_ON_DEADLOCK", action);

  // The word before a program's options is mpiexec's own name, or a colon.
  for (std::span<char*> words = arguments; !words.empty();) {
    state.app = {};
    words = read_options(words, state);
    if (!state.job.answer.empty())
      return state.job;
    const auto colon = std::ranges::find(words, std::string_view(":"));
    if (colon == words.begin())
      fail(errc::invalid_argument, "mpiexec needs a program to run; see mpiexec --help");
    state.app.command.assign(words.begin(), colon);
    state.job.apps.push_back(state.app);
    words = {colon, words.end()};
  }

  for (app_options& app : state.job.apps)
    if (app.folder.empty())
      app.folder = state.job.apps[0].folder;
  if (const int wanted = (state.job.profile.empty() ? 0 : recording::profile) +
                         (state.job.trace.empty() ? 0 : recording::trace))
    state.job.environment[recording::variable] = format("{}", wanted);
  return state.job;
}

} // namespace missive
