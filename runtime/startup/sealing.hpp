#pragma once

// srun's and PMI's connections aren't encrypted, so the job's secret crosses them sealed.

#include "runtime/startup/job.hpp"

namespace missive {

/// A key pair that lasts as long as this object.
class secret_receiver {
public:
  secret_receiver();

  [[nodiscard]] const std::string& public_key() const noexcept { return public_key_; }

  /// Throws unless `sealed` was made for `public_key`.
  [[nodiscard]] job_secret unseal(std::string_view sealed) const;

private:
  std::string public_key_;
  std::string private_key_;
};

/// Encrypts `secret` so that only the maker of `public_key` can read it. Throws if that is no key.
[[nodiscard]] std::string seal(const job_secret& secret, std::string_view public_key);

/// Any bytes as letters, digits, `-` and `_`.
[[nodiscard]] std::string to_base64(std::string_view bytes);

/// Throws if `to_base64` didn't make `text`.
[[nodiscard]] std::string from_base64(std::string_view text);

} // namespace missive
