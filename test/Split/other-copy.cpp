// The linker may keep another file's copy of an inline function, which still
// has the reads that this file's copy has lost.
// RUN: clang++ -O0 -DOTHER -c %s -o %t.o
// RUN: %S/Inputs/same-output %t %t.o %s -O2 | FileCheck %s
// RUN: %S/Inputs/same-output %t %t.o %s -O2 -DOWNED | FileCheck %s
// CHECK: a heap array of struct Node split into

#include <cstdio>
#include <cstdlib>

struct Node {
  Node *parent;
  int weight;
  double cost;
};

struct Tree {
  Node *nodes;
  int size;
};

[[gnu::noinline]] inline void traceArray(const Node *nodes, int size) {
  for (int i = 0; i < size; i++) {
    [[maybe_unused]] int share = 100 / nodes[i].weight;
  }
  printf("%d\n", size);
}

[[gnu::noinline]] inline void traceOwner(const Tree &tree) {
  [[maybe_unused]] int weight = tree.nodes[1].parent->weight;
  printf("%d\n", tree.size);
}

#ifdef OTHER
void trace(const Tree &tree) {
  traceArray(tree.nodes, tree.size);
  traceOwner(tree);
}
#else
static Node *make(int size) {
  auto *nodes = static_cast<Node *>(calloc(size, sizeof(Node)));
  for (int i = 0; i < size; i++)
    nodes[i] = {&nodes[i / 2], i + 1, 0};
  return nodes;
}

static int weigh(const Node *nodes, int size) {
  int sum = 0;
  for (int i = 0; i < size; i++)
    sum += nodes[i].parent->weight;
  return sum;
}

int main(int argc, char **) {
  int size = 99 + argc;
#ifndef OWNED
  Node *nodes = make(size);
  traceArray(nodes, size);
  printf("%d\n", weigh(nodes, size));
  free(nodes);
#else
  Tree tree = {make(size), size};
  traceOwner(tree);
  printf("%d\n", weigh(tree.nodes, size));
  free(tree.nodes);
#endif
}
#endif
