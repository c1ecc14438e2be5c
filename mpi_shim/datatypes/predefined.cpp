#include "mpi_shim/datatypes/predefined.hpp"

#include "runtime/datatypes/constructors.hpp"

#include <algorithm>
#include <bit>

namespace missive::mpi {
namespace {

using enum scalar;

template <class Integer>
constexpr scalar integer = static_cast<scalar>(
    static_cast<int>(std::is_signed_v<Integer> ? int8 : uint8) + std::countr_zero(sizeof(Integer)));

// Names are held in place, so that these tables need no relocation when the library is loaded.
using type_name = std::array<char, 30>;

struct scalar_type {
  MPI_Datatype handle;
  type_name name;
  scalar kind;
};

struct pair_type {
  MPI_Datatype handle;
  type_name name;
  MPI_Datatype value;
  MPI_Datatype index;
};

#define MISSIVE_TYPE(handle, ...) {handle, {#handle}, __VA_ARGS__}

const auto scalar_types = std::to_array<scalar_type>({
    MISSIVE_TYPE(MPI_CHAR, integer<char>),
    MISSIVE_TYPE(MPI_SIGNED_CHAR, integer<signed char>),
    MISSIVE_TYPE(MPI_UNSIGNED_CHAR, integer<unsigned char>),
    MISSIVE_TYPE(MPI_WCHAR, integer<wchar_t>),
    MISSIVE_TYPE(MPI_SHORT, integer<short>),
    MISSIVE_TYPE(MPI_UNSIGNED_SHORT, integer<unsigned short>),
    MISSIVE_TYPE(MPI_INT, integer<int>),
    MISSIVE_TYPE(MPI_UNSIGNED, integer<unsigned>),
    MISSIVE_TYPE(MPI_LONG, integer<long>),
    MISSIVE_TYPE(MPI_UNSIGNED_LONG, integer<unsigned long>),
    MISSIVE_TYPE(MPI_LONG_LONG_INT, integer<long long>),
    MISSIVE_TYPE(MPI_UNSIGNED_LONG_LONG, integer<unsigned long long>),
    MISSIVE_TYPE(MPI_AINT, integer<MPI_Aint>),
    MISSIVE_TYPE(MPI_OFFSET, integer<MPI_Offset>),
    MISSIVE_TYPE(MPI_COUNT, integer<MPI_Count>),
    MISSIVE_TYPE(MPI_INTEGER, integer<MPI_Fint>),
    MISSIVE_TYPE(MPI_LOGICAL, integer<MPI_Fint>),
    MISSIVE_TYPE(MPI_CHARACTER, integer<char>),
    MISSIVE_TYPE(MPI_BYTE, byte),
    MISSIVE_TYPE(MPI_PACKED, byte),
    MISSIVE_TYPE(MPI_FLOAT, float32),
    MISSIVE_TYPE(MPI_DOUBLE, float64),
    MISSIVE_TYPE(MPI_LONG_DOUBLE, long_double),
    MISSIVE_TYPE(MPI_INT8_T, int8),
    MISSIVE_TYPE(MPI_INT16_T, int16),
    MISSIVE_TYPE(MPI_INT32_T, int32),
    MISSIVE_TYPE(MPI_INT64_T, int64),
    MISSIVE_TYPE(MPI_UINT8_T, uint8),
    MISSIVE_TYPE(MPI_UINT16_T, uint16),
    MISSIVE_TYPE(MPI_UINT32_T, uint32),
    MISSIVE_TYPE(MPI_UINT64_T, uint64),
    MISSIVE_TYPE(MPI_C_BOOL, boolean),
    MISSIVE_TYPE(MPI_CXX_BOOL, boolean),
    MISSIVE_TYPE(MPI_C_COMPLEX, complex_float32),
    MISSIVE_TYPE(MPI_C_DOUBLE_COMPLEX, complex_float64),
    MISSIVE_TYPE(MPI_C_LONG_DOUBLE_COMPLEX, complex_long_double),
    MISSIVE_TYPE(MPI_CXX_FLOAT_COMPLEX, complex_float32),
    MISSIVE_TYPE(MPI_CXX_DOUBLE_COMPLEX, complex_float64),
    MISSIVE_TYPE(MPI_CXX_LONG_DOUBLE_COMPLEX, complex_long_double),
    MISSIVE_TYPE(MPI_REAL, float32),
    MISSIVE_TYPE(MPI_DOUBLE_PRECISION, float64),
    MISSIVE_TYPE(MPI_COMPLEX, complex_float32),
    MISSIVE_TYPE(MPI_DOUBLE_COMPLEX, complex_float64),
    MISSIVE_TYPE(MPI_INTEGER1, int8),
    MISSIVE_TYPE(MPI_INTEGER2, int16),
    MISSIVE_TYPE(MPI_INTEGER4, int32),
    MISSIVE_TYPE(MPI_INTEGER8, int64),
    MISSIVE_TYPE(MPI_INTEGER16, int128),
    MISSIVE_TYPE(MPI_LOGICAL1, int8),
    MISSIVE_TYPE(MPI_LOGICAL2, int16),
    MISSIVE_TYPE(MPI_LOGICAL4, int32),
    MISSIVE_TYPE(MPI_LOGICAL8, int64),
    MISSIVE_TYPE(MPI_LOGICAL16, int128),
    MISSIVE_TYPE(MPI_REAL2, float16),
    MISSIVE_TYPE(MPI_REAL4, float32),
    MISSIVE_TYPE(MPI_REAL8, float64),
    MISSIVE_TYPE(MPI_REAL16, float128),
    MISSIVE_TYPE(MPI_COMPLEX4, complex_float16),
    MISSIVE_TYPE(MPI_COMPLEX8, complex_float32),
    MISSIVE_TYPE(MPI_COMPLEX16, complex_float64),
    MISSIVE_TYPE(MPI_COMPLEX32, complex_float128),
#ifdef MPIX_C_FLOAT16
    MISSIVE_TYPE(MPIX_C_FLOAT16, float16),
#endif
#ifdef MPIX_BFLOAT16
    MISSIVE_TYPE(MPIX_BFLOAT16, bfloat16),
#endif
#ifdef MPIX_C_SHORT_FLOAT_COMPLEX
    MISSIVE_TYPE(MPIX_C_SHORT_FLOAT_COMPLEX, complex_float16),
    MISSIVE_TYPE(MPIX_CXX_SHORT_FLOAT_COMPLEX, complex_float16),
#endif
});

const auto pair_types = std::to_array<pair_type>({
    MISSIVE_TYPE(MPI_FLOAT_INT, MPI_FLOAT, MPI_INT),
    MISSIVE_TYPE(MPI_DOUBLE_INT, MPI_DOUBLE, MPI_INT),
    MISSIVE_TYPE(MPI_LONG_INT, MPI_LONG, MPI_INT),
    MISSIVE_TYPE(MPI_SHORT_INT, MPI_SHORT, MPI_INT),
    MISSIVE_TYPE(MPI_2INT, MPI_INT, MPI_INT),
    MISSIVE_TYPE(MPI_LONG_DOUBLE_INT, MPI_LONG_DOUBLE, MPI_INT),
    MISSIVE_TYPE(MPI_2INTEGER, MPI_INTEGER, MPI_INTEGER),
    MISSIVE_TYPE(MPI_2REAL, MPI_REAL, MPI_REAL),
    MISSIVE_TYPE(MPI_2DOUBLE_PRECISION, MPI_DOUBLE_PRECISION, MPI_DOUBLE_PRECISION),
});

#undef MISSIVE_TYPE

std::optional<scalar> scalar_of(MPI_Datatype handle) {
  const auto* const found = std::ranges::find(scalar_types, handle, &scalar_type::handle);
  return found != scalar_types.end() ? std::optional(found->kind) : std::nullopt;
}

datatype_ref make_pair_layout(MPI_Datatype value, MPI_Datatype index) {
  const std::optional<scalar> value_kind = scalar_of(value);
  const std::optional<scalar> index_kind = scalar_of(index);
  if (!value_kind || !index_kind || *value_kind > float128 || *index_kind > float128)
    return nullptr;
  return make_value_index(*value_kind, *index_kind);
}

type_object* make_named(MPI_Datatype handle, const char* name, datatype_ref layout) {
  const auto definition = make_ref<type_definition>();
  definition->layout = std::move(layout);
  definition->permanent_handle = handle;
  auto type = std::make_unique<type_object>(definition);
  type->name = name;
  type->commit();
  return type.release();
}

/// Types without a name that the same arguments always give, and that nobody frees.
class unnamed_types {
public:
  MPI_Datatype get(int combiner, datatype_ref layout, std::vector<int> integers,
                   std::vector<ref<type_definition>> parts = {}) {
    const std::lock_guard guard(lock_);
    for (const type_definition* known : known_)
      if (known->combiner == combiner && known->integers == integers && known->parts == parts)
        return known->permanent_handle;
    const auto definition = make_ref<type_definition>();
    definition->layout = std::move(layout);
    definition->combiner = combiner;
    definition->integers = std::move(integers);
    definition->parts = std::move(parts);
    type_object& type = handle_table<type_object>::create(definition);
    type.predefined = true;
    type.commit();
    known_.push_back(definition.get());
    return definition->permanent_handle = handle_of(type);
  }

private:
  std::mutex lock_;
  std::vector<const type_definition*> known_;
};

/// A kind of Fortran real, by the decimal digits and the exponent that it can hold.
struct fortran_real {
  int precision;
  int range;
  scalar real;
  scalar complex;
};

MPI_Datatype make_f90_floating(int combiner, scalar fortran_real::* part, int precision,
                               int range) {
  using extended = std::numeric_limits<long double>;
  constexpr std::array kinds{
      fortran_real{6, 37, float32, complex_float32},
      fortran_real{15, 307, float64, complex_float64},
      fortran_real{extended::digits10, -extended::min_exponent10, long_double, complex_long_double},
      fortran_real{33, 4931, float128, complex_float128}};
  // MPI_UNDEFINED is negative, so it asks for nothing.
  if (precision != MPI_UNDEFINED || range != MPI_UNDEFINED)
    for (const fortran_real& kind : kinds)
      if (precision <= kind.precision && range <= kind.range)
        return process_wide<unnamed_types>().get(combiner, make_scalar(kind.*part),
                                                 {precision, range});
  reject(MPI_ERR_ARG, "p is {} and r is {}, which no kind of real offers", precision, range);
}

} // namespace

type_object* type_object::make_predefined(MPI_Datatype handle) {
  for (const scalar_type& type : scalar_types)
    if (type.handle == handle)
      return make_named(handle, type.name.data(), make_scalar(type.kind));
  for (const pair_type& type : pair_types)
    if (type.handle == handle)
      return make_named(handle, type.name.data(), make_pair_layout(type.value, type.index));
#ifdef MPI_LB
  if (handle == MPI_LB)
    return make_named(handle, "MPI_LB", make_lower_bound_marker());
  if (handle == MPI_UB)
    return make_named(handle, "MPI_UB", make_upper_bound_marker());
#endif
#ifdef MPI_2COMPLEX
  if (handle == MPI_2COMPLEX)
    return make_named(handle, "MPI_2COMPLEX", make_contiguous(2, *make_scalar(complex_float32)));
  if (handle == MPI_2DOUBLE_COMPLEX)
    return make_named(handle, "MPI_2DOUBLE_COMPLEX",
                      make_contiguous(2, *make_scalar(complex_float64)));
#endif
  return nullptr;
}

MPI_Datatype type_match_size(int type_class, int size) {
  const auto choose = [&](std::initializer_list<MPI_Datatype> candidates) {
    for (const MPI_Datatype candidate : candidates)
      if (std::cmp_equal(to_object<type_object>({candidate, "datatype"}).layout.size(), size))
        return candidate;
    reject(MPI_ERR_ARG, "size is {}, which no type of this class has", size);
  };
  switch (type_class) {
  case MPI_TYPECLASS_INTEGER:
    return choose({MPI_INTEGER1, MPI_INTEGER2, MPI_INTEGER4, MPI_INTEGER8, MPI_INTEGER16});
  case MPI_TYPECLASS_REAL:
    return choose({MPI_REAL2, MPI_REAL4, MPI_REAL8, MPI_REAL16});
  case MPI_TYPECLASS_COMPLEX:
    return choose({MPI_COMPLEX4, MPI_COMPLEX8, MPI_COMPLEX16, MPI_COMPLEX32});
  default:
    reject(MPI_ERR_ARG, "typeclass is {}, which is not a class of types", type_class);
  }
}

MPI_Datatype type_get_value_index(const type_object& value, const type_object& index) {
  for (const pair_type& type : pair_types)
    if (type.value == handle_of(value) && type.index == handle_of(index))
      return type.handle;
  datatype_ref layout = make_pair_layout(handle_of(value), handle_of(index));
  // MPICH and Open MPI have only the named pairs, and mpi4py's builds for them can't decode others.
  const bool offers_unnamed = std::string_view(abi::name) == "standard";
  if (!offers_unnamed || !layout || scalar_of(handle_of(index)) > uint128)
    return MPI_DATATYPE_NULL;
  return process_wide<unnamed_types>().get(MPI_COMBINER_VALUE_INDEX, std::move(layout), {},
                                           {value.definition, index.definition});
}

MPI_Datatype type_create_f90_integer(int range) {
  using digits = std::pair<int, scalar>;
  for (const auto& [offered, kind] :
       {digits{2, int8}, digits{4, int16}, digits{9, int32}, digits{18, int64}, digits{38, int128}})
    if (range <= offered)
      return process_wide<unnamed_types>().get(MPI_COMBINER_F90_INTEGER, make_scalar(kind),
                                               {range});
  reject(MPI_ERR_ARG, "r is {}, which no kind of integer offers", range);
}

MPI_Datatype type_create_f90_real(int precision, int range) {
  return make_f90_floating(MPI_COMBINER_F90_REAL, &fortran_real::real, precision, range);
}

MPI_Datatype type_create_f90_complex(int precision, int range) {
  return make_f90_floating(MPI_COMBINER_F90_COMPLEX, &fortran_real::complex, precision, range);
}

} // namespace missive::mpi
