#pragma once

#include "base/error.hpp"

#include <cerrno>
#include <cstdio>
#include <memory>
#include <utility>

namespace missive {

/// A file that mpiexec writes for the user. A failure to write shows when it is closed, so that a
/// full disk doesn't end the job.
class output_file {
public:
  explicit output_file(std::string path)
      : path_(std::move(path)), file_(std::fopen(path_.c_str(), "we"), &std::fclose) {
    if (!file_)
      fail_with_errno(format("write {}", path_));
  }

  [[nodiscard]] const std::string& path() const noexcept { return path_; }

  void write(std::string_view text) noexcept {
    if (std::fwrite(text.data(), 1, text.size(), file_.get()) != text.size())
      failure_ = errno;
  }

  void close() {
    if (std::fclose(file_.release()) != 0)
      failure_ = errno;
    errno = failure_;
    if (failure_ != 0)
      fail_with_errno(format("write {}", path_));
  }

private:
  std::string path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  int failure_ = 0;
};

} // namespace missive
