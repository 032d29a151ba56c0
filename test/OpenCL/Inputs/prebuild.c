/* Stands in for aoc: builds the source on stdin for the first device, and writes the binary to
   stdout. Argument: the options. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  char *source = NULL;
  size_t size = 0;
  getdelim(&source, &size, 0, stdin);
  cl_platform_id platform;
  cl_device_id device;
  clGetPlatformIDs(1, &platform, NULL);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_program program = clCreateProgramWithSource(context, 1, (const char **)&source, NULL, NULL);
  if (clBuildProgram(program, 1, &device, argv[1], NULL, NULL))
    return 1;
  clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
  char *binary = malloc(size);
  clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL);
  return fwrite(binary, size, 1, stdout) != 1;
}
