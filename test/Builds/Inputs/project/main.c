#include "smooth.h"
#include <stdio.h>

int main(void) {
  static float a[99], b[99];
  for (int i = 0; i < 99; i++)
    a[i] = (float)(i * i % 7);
  smooth(a, b, 99, 5);
  printf("%a %a\n", a[3], b[50]);
}
