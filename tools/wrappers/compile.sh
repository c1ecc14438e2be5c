#!/bin/bash
# Runs the compiler with the flags that find Missive. The build fills in the names between at signs.
set -eu

self=$(readlink -f -- "$0")
prefix=${self%/bin/*}
read -ra compiler <<<"${MISSIVE_@variable@:-${MPICH_@variable@:-${OMPI_@variable@:-@default_compiler@}}}"
headers=$prefix/include
libraries=(mpi)
for argument in "$@"; do
  case $argument in
    --abi=mpich) headers=$prefix/include libraries=(mpi) ;;
    --abi=standard | -mpi-abi | -mpi_abi) headers=$prefix/include/mpi_abi libraries=(mpi_abi) ;;
    -cc=* | -cxx=* | -fc=*) read -ra compiler <<<"${argument#*=}" ;;
    --abi | --abi=*)
      echo "${0##*/}: $argument names no ABI: choose --abi=mpich or --abi=standard" >&2
      exit 2
      ;;
  esac
done
compile_flags=("-I$headers")
language=@variable@
if [[ $language == FC ]]; then
  if [[ ${libraries[0]} != mpi ]]; then
    echo "${0##*/}: the standard ABI has no Fortran interface: leave out the choice of ABI" >&2
    exit 2
  fi
  libraries=(mpifort mpi)
  # With mpif.h, one file passes buffers of several types to a procedure that has no interface.
  [[ ${compiler[*]} != *gfortran* ]] || compile_flags+=(-fallow-argument-mismatch)
fi
link_flags=("-L$prefix/lib" -Xlinker -rpath -Xlinker "$prefix/lib" "${libraries[@]/#/-l}")

# Prints words for a shell to read back. CMake wants an option outside the quotes: -I"/a b".
show() {
  local word option words=()
  for word in "$@"; do
    if [[ -z $word || $word == *[^[:alnum:]_+=:,./@%-]* ]]; then
      option=
      [[ $word != -[IL]* ]] || option=${word:0:2}
      word=$option\"$(printf '%sx' "${word#"$option"}" | sed 's/[\\"$`]/\\&/g')
      word=${word%x}\"
    fi
    words+=("$word")
  done
  printf '%s\n' "${words[*]}"
  exit
}

action='exec'
links=yes
arguments=()
for argument in "$@"; do
  case ${argument/#--showme/-showme} in
    -show | -showme | -link[_-]info) action=show ;;
    -compile[_-]info) action=show links= ;;
    -showme:compile | -show-compile-info) show "${compile_flags[@]}" ;;
    -showme:link | -show-link-info) show "${link_flags[@]}" ;;
    -showme:command) show "${compiler[@]}" ;;
    -showme:incdirs) show "$headers" ;;
    -showme:libdirs) show "$prefix/lib" ;;
    -showme:libs) show "${libraries[@]}" ;;
    -showme:version) show Missive @PROJECT_VERSION@ ;;
    --abi=* | -mpi[-_]abi | -cc=* | -cxx=* | -fc=*) ;;
    -c | -S | -E | -M | -MM | -fsyntax-only) links='' arguments+=("$argument") ;;
    *) arguments+=("$argument") ;;
  esac
done

# Given a library and no source, the compiler would try to link instead of answering.
[[ $action == show || (${arguments[*]} != '' && ${arguments[*]} != -v) ]] || links=
[[ $links ]] || link_flags=()
"$action" "${compiler[@]}" "${compile_flags[@]}" "${arguments[@]}" "${link_flags[@]}"
