"""Links AArch64 objects with the runtime, runs them under QEMU, and compares them with -O0 on this machine."""

import subprocess
import sys
from array import array
from pathlib import Path

import layers
from network import deviation, graft, run

MAIN = """
#include "net.h"
#include <stdio.h>

static float input[INPUTS], output[OUTPUTS];

int main(void) {
  graft_options options = GRAFT_OPTIONS_INIT;
  options.threads = 3;
  net *instance;
  return fread(input, sizeof input, 1, stdin) != 1 || net_create(&options, &instance) != GRAFT_OK ||
         net_run(instance, input, output) != GRAFT_OK || fwrite(output, sizeof output, 1, stdout) != 1;
}
"""

runtime = Path(sys.argv[1])
clang = ["clang-22", "--target=aarch64-linux-gnu", "-I", runtime / "include"]
subprocess.run([*clang, "-O1", "-c", *runtime.glob("src/*.c")], check=True)
subprocess.run(["llvm-ar", "rc", "runtime.a", *Path().glob("*.o")], check=True)
Path("main.c").write_text(MAIN)

for net in layers.all_networks():
    ((_, _, values),) = net.inputs.values()
    expected = run(*net.model(), *net.feed(), "-O0")
    graft("compile", *net.model(), *net.signature(), "--triple=aarch64-linux-gnu", "-o", "net.o")
    sizes = [f"-DINPUTS={len(values)}", f"-DOUTPUTS={len(expected[0])}"]
    subprocess.run([*clang, *sizes, "-fuse-ld=lld", "-static", "main.c", "net.o", "runtime.a", "-lm"], check=True)
    done = subprocess.run(["qemu-aarch64", "a.out"], input=values.tobytes(), stdout=subprocess.PIPE, check=True)
    assert (error := deviation([array("f", done.stdout)], expected)) < 2e-5, f"{net.name} is off by {error}"
