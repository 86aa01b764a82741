# llama-cpp-python forces this library on and never loads it. It takes half of the compile time.
set(LLAMA_BUILD_COMMON OFF CACHE BOOL "" FORCE)
