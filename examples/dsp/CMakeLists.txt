# A freestanding library for a Hexagon DSP. Configure it with --toolchain and a Hexagon toolchain file.
cmake_minimum_required(VERSION 3.22)
project(dsp C ASM)

add_library(dsp SHARED scale.c add.S)
target_compile_options(dsp PRIVATE -mhvx)
