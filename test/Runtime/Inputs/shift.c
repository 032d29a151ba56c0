int from[9] = {1, 2, 3}, to[8];

int main(void) {
#pragma spd region
  for (int t = 0; t < 3; t++)
#pragma spd offload
    for (int i = 0; i < 8; i++)
      to[i] += from[i + 1];
  return to[1] != 9;
}
