#pragma once

#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <boost/smart_ptr/intrusive_ref_counter.hpp>

#include <utility>

namespace missive {

/// Base of an object that counts its own references. Any thread may hold one.
template <class T>
using ref_counted = boost::intrusive_ref_counter<T>;

template <class T>
using ref = boost::intrusive_ptr<T>;

template <class T, class... Args>
[[nodiscard]] ref<T> make_ref(Args&&... arguments) {
  return ref<T>(new T(std::forward<Args>(arguments)...));
}

} // namespace missive
