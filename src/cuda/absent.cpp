// Stands in for this folder in a build without CUDA.

#include "core/backend.hpp"

pixloom::core::Gpu* pixloom::core::cuda_backend() { return nullptr; }
