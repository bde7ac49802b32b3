#pragma once

// Everything but the adapters for other libraries. Includes no CUDA header.

#include <pixloom/error.hpp>
#include <pixloom/io.hpp>
#include <pixloom/ops.hpp>
#include <pixloom/runtime.hpp>
