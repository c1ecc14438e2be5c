#include "mpi_shim/files/representations.hpp"

#include "mpi_shim/collectives/operands.hpp"

#include <algorithm>
#include <list>

namespace missive::mpi {
namespace {

using family = representation::family;

struct registry {
  [[nodiscard]] const representation* find(std::string_view name) const {
    const auto found = std::ranges::find(known, name, &representation::name);
    return found != known.end() ? &*found : nullptr;
  }

  std::mutex lock;
  std::list<representation> known{{"native"}, {"internal"}, {"external32", family::external32}};
};

class registered_converter final : public files::converter {
public:
  registered_converter(const representation& form, const typed_array& data)
      : converter(form.signature_of(*data.type.definition)), form_(form),
        memory_(const_cast<void*>(data.memory.address)),
        type_(const_cast<type_object*>(&data.type)) {}

  [[nodiscard]] bool runs_user_code() const noexcept override { return true; }

  void to_file(std::int64_t first, std::byte* out, std::int64_t file_bytes) const override {
    call("write", form_.on_write, first, out, file_bytes);
  }
  void from_file(std::int64_t first, std::byte* in, std::int64_t file_bytes) const override {
    call("read", form_.on_read, first, in, file_bytes);
  }

private:
  void call(const char* direction, const conversion_callback& function, std::int64_t first,
            std::byte* file, std::int64_t file_bytes) const {
    const std::int64_t items = element().prefix(file_bytes).items;
    const std::int64_t position = first * element().size().items;
    if (const int code = function(type_->bits, memory_, items, file, position, form_.extra_state);
        code != MPI_SUCCESS)
      reject(MPI_ERR_CONVERSION, "the {} function of the data representation \"{}\" returned {}",
             direction, form_.name, code);
  }

  const representation& form_;
  void* memory_;
  /// The program may free its handle while a nonblocking call is under way.
  ref<type_object> type_;
};

} // namespace

typed_array to_typed_array(address_argument address, integer_argument count, type_argument type) {
  const collectives::array memory = to_array(address, count, type);
  static_cast<void>(memory.data()); // Checks that its size fits.
  return {memory,
          to_committed({type.value != MPI_DATATYPE_NULL ? type.value : MPI_BYTE, type.name})};
}

std::unique_ptr<const files::converter> representation::converter_for(const typed_array& data,
                                                                      bool writes) const {
  if (kind == family::external32)
    return std::make_unique<files::external32_converter>(*process.actor, data.memory,
                                                         signature_of(*data.type.definition));
  if (writes ? on_write : on_read)
    return std::make_unique<registered_converter>(*this, data);
  return nullptr;
}

const representation& find_representation(std::string_view name) {
  auto& all = process_wide<registry>();
  const std::lock_guard guard(all.lock);
  const representation* const found = all.find(name);
  if (found == nullptr)
    reject(MPI_ERR_UNSUPPORTED_DATAREP,
           "datarep is \"{}\", which is not native, internal, external32 or registered", name);
  return *found;
}

void register_datarep(std::string_view name, conversion_callback on_read,
                      conversion_callback on_write, extent_callback on_extent, void* extra_state) {
  if (name.empty() || name.size() >= MPI_MAX_DATAREP_STRING)
    reject(MPI_ERR_ARG, "datarep has {} characters, but must have from 1 to {}", name.size(),
           MPI_MAX_DATAREP_STRING - 1);
  auto& all = process_wide<registry>();
  const std::lock_guard guard(all.lock);
  if (all.find(name) != nullptr)
    reject(MPI_ERR_DUP_DATAREP, "datarep is \"{}\", which is already defined", name);
  all.known.push_back(
      {std::string(name), family::registered, on_read, on_write, on_extent, extra_state});
}

} // namespace missive::mpi
