# A project that uses an installed Pixloom of the version INSTALLED.
cmake_minimum_required(VERSION 3.25)
project(package CXX)

find_package(pixloom ${INSTALLED}.1 QUIET)
if(pixloom_FOUND)
  message(FATAL_ERROR "Pixloom ${INSTALLED} passed for a later version")
endif()
find_package(pixloom 0.0.1 REQUIRED)
find_package(pixloom ${INSTALLED} EXACT REQUIRED)
cmake_path(IS_PREFIX CMAKE_PREFIX_PATH ${pixloom_DIR} NORMALIZE is_that_one)
if(NOT is_that_one)
  message(FATAL_ERROR "Another installation was found: ${pixloom_DIR}")
endif()

add_executable(main_job ../main_job.cpp)
target_link_libraries(main_job pixloom::pixloom)
