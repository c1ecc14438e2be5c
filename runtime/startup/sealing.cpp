#include "runtime/startup/sealing.hpp"

#include "base/error.hpp"
#include "runtime/startup/record.hpp"

#include <sodium.h>

namespace missive {
namespace {

constexpr std::size_t sealed_size = crypto_box_SEALBYTES + sizeof(job_secret);
constexpr int alphabet = sodium_base64_VARIANT_URLSAFE_NO_PADDING;

const unsigned char* in(const auto& bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

unsigned char* out(auto& bytes) {
  return reinterpret_cast<unsigned char*>(bytes.data());
}

void start_sodium() {
  if (::sodium_init() < 0)
    fail(errc::system, "cannot start libsodium, which protects the job's secret");
}

} // namespace

secret_receiver::secret_receiver()
    : public_key_(crypto_box_PUBLICKEYBYTES, '\0'), private_key_(crypto_box_SECRETKEYBYTES, '\0') {
  start_sodium();
  ::crypto_box_keypair(out(public_key_), out(private_key_));
}

job_secret secret_receiver::unseal(std::string_view sealed) const {
  job_secret secret{};
  record_reader::require(sealed.size() == sealed_size &&
                         ::crypto_box_seal_open(out(secret), in(sealed), sealed_size,
                                                in(public_key_), in(private_key_)) == 0);
  return secret;
}

std::string seal(const job_secret& secret, std::string_view public_key) {
  start_sodium();
  std::string sealed(sealed_size, '\0');
  record_reader::require(
      public_key.size() == crypto_box_PUBLICKEYBYTES &&
      ::crypto_box_seal(out(sealed), in(secret), secret.size(), in(public_key)) == 0);
  return sealed;
}

std::string to_base64(std::string_view bytes) {
  std::string text(::sodium_base64_encoded_len(bytes.size(), alphabet), '\0');
  return ::sodium_bin2base64(text.data(), text.size(), in(bytes), bytes.size(), alphabet);
}

std::string from_base64(std::string_view text) {
  std::string bytes(text.size(), '\0');
  std::size_t size = 0;
  record_reader::require(::sodium_base642bin(out(bytes), bytes.size(), text.data(), text.size(),
                                             nullptr, &size, nullptr, alphabet) == 0);
  bytes.resize(size);
  return bytes;
}

} // namespace missive
