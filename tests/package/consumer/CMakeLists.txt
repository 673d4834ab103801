# Someone else's project. It fetches sigwalk from REPOSITORY if that is set, else finds it installed.
cmake_minimum_required(VERSION 3.22)
project(consumer C)

if(REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(sigwalk GIT_REPOSITORY ${REPOSITORY} GIT_TAG main)
  FetchContent_MakeAvailable(sigwalk)
else()
  find_package(sigwalk 0.1 REQUIRED)
endif()

add_executable(shared embed.c)
target_link_libraries(shared PRIVATE sigwalk::sigwalk)
add_executable(static embed.c)
target_link_libraries(static PRIVATE sigwalk::static)
