"""lit configuration. `config` is given by lit."""

import glob
import os
import platform
import shutil

import lit.formats

config.name = "Sluice"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".ll", ".c", ".cpp", ".cu", ".spd", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = os.path.join(config.build_dir, "test")

lib = os.path.join(config.build_dir, "lib")
plugin = os.path.join(lib, "Sluice.so")
config.environment["PATH"] = os.pathsep.join(
    [os.path.join(config.build_dir, "bin"), config.llvm_bin, os.environ["PATH"]]
)
config.substitutions += [
    ("%load", f"-load-pass-plugin={plugin}"),
    ("%frontend", "-S -emit-llvm -Xclang -disable-llvm-passes -o -"),
    ("%plugin", plugin),
    ("%offloaded", os.path.join(config.test_source_root, "Inputs", "run-offloaded")),
    ("%runtime", f"-L{lib} -lsluice-rt -Wl,-rpath,{lib}"),
    ("%root", config.source_dir),
    ("%build", config.build_dir),
]

# An optional tool is a feature, so that its tests show as unsupported without it.
build_tools = ["autoconf", "ccache", "clang-14", "dpkg-deb", "make", "pkg-config"]
for tool in build_tools + ["csmith", "dot", "gdb", "ptxas", "qemu-aarch64", "qemu-x86_64",
                           "iverilog", "verilator", "yosys"]:
    if shutil.which(tool):
        config.available_features.add(tool)
if os.path.exists(os.path.join(config.llvm_bin, "flang")):
    config.available_features.add("flang")
if glob.glob("/usr/lib/gcc-cross/aarch64-linux-gnu/*/libstdc++.so"):
    config.available_features.add("aarch64-libraries")
config.available_features.add(f"{platform.machine()}-host")
if config.sanitized_runtime:
    config.available_features.add("sanitized-runtime")
if os.path.exists("/etc/OpenCL/vendors/pocl.icd"):
    config.available_features.add("pocl")
# `tools/check --intel` installs it.
toolchains = os.environ.get("SLUICE_TOOLCHAINS")
if toolchains and os.path.exists(os.path.join(toolchains, "sycl", "bin", "icpx")):
    config.available_features.add("sycl")
    config.sycl_compiler = os.path.join(toolchains, "sycl", "bin", "icpx")
