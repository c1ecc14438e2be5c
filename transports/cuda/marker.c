/* The empty library with which presence.cpp marks the end of the loader's list. */
typedef int missive_marker;
