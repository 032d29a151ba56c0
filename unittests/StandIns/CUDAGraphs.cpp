// The stand-in's graphs. Of the kernels that are ready, the one that was added
// last runs first.

#include "StandIn.h"
#include <algorithm>
#include <set>
#include <vector>

using namespace standin;

namespace {
enum Result { Success = 0, Unknown = 999 };

struct KernelNode {
  void *Function;
  unsigned Blocks[3], Threads[3], SharedInBytes;
  int64_t **Parameters;
  void **Extra, *Kernel, *Context;
};

struct Node {
  void set(const KernelNode &Given) {
    require(!Given.Extra && !Given.Kernel && !Given.Context,
            "a node names a function, and its parameters");
    Launch = Given;
    Words.resize(numWordsOf(Given.Function));
    for (size_t I = 0; I != Words.size(); ++I)
      Words[I] = *Given.Parameters[I];
  }

  KernelNode Launch;
  std::vector<int64_t> Words;
  std::set<size_t> After;
};

/// A node's handle is its number, from 1.
struct Graph {
  std::vector<Node> Nodes;
  /// Of one that has been instantiated.
  const Graph *Source = nullptr;
};

std::set<const Graph *> &Live = *new std::set<const Graph *>;
} // namespace

static Graph &use(Graph *G, bool IsInstance) {
  require(Live.count(G) && bool(G->Source) == IsInstance,
          "a graph is live, and of the right kind");
  return *G;
}

#define ENTER()                                                                \
  std::lock_guard<std::recursive_mutex> Guard(lock());                         \
  if (fails(__func__))                                                         \
  return Unknown

// NOLINTBEGIN(readability-identifier-naming): the names are the driver's.
#pragma GCC visibility push(default)
extern "C" {

int cuLaunchKernel(void *, unsigned, unsigned, unsigned, unsigned, unsigned,
                   unsigned, unsigned, void *, int64_t **, void **);

Result cuGraphCreate(Graph **New, unsigned) {
  ENTER();
  Live.insert(*New = new Graph);
  return Success;
}

Result cuGraphAddKernelNode_v2(size_t *New, Graph *G, const size_t *After,
                               size_t NumAfter, const KernelNode *Given) {
  ENTER();
  Node &N = use(G, false).Nodes.emplace_back();
  N.set(*Given);
  N.After.insert(After, After + NumAfter);
  *New = G->Nodes.size();
  require(N.After.size() == NumAfter && !N.After.count(0) &&
              N.After.lower_bound(*New) == N.After.end(),
          "a node follows other nodes, each once");
  return Success;
}

Result cuGraphInstantiateWithFlags(Graph **New, Graph *G, unsigned long long) {
  ENTER();
  Live.insert(*New = new Graph{use(G, false).Nodes, G});
  return Success;
}

Result cuGraphExecKernelNodeSetParams_v2(Graph *G, size_t Number,
                                         const KernelNode *Given) {
  ENTER();
  require(Live.count(use(G, true).Source), "a node lasts as long as its graph");
  G->Nodes.at(Number - 1).set(*Given);
  return Success;
}

Result cuGraphLaunch(Graph *G, void *Stream) {
  ENTER();
  std::set<size_t> Begun;
  for (size_t Next = use(G, true).Nodes.size(); Next;) {
    Node &N = G->Nodes[Next - 1];
    if (Begun.count(Next) || !std::includes(Begun.begin(), Begun.end(),
                                            N.After.begin(), N.After.end())) {
      --Next;
      continue;
    }
    std::vector<int64_t *> Parameters;
    for (int64_t &Word : N.Words)
      Parameters.push_back(&Word);
    const KernelNode &L = N.Launch;
    if (cuLaunchKernel(L.Function, L.Blocks[0], L.Blocks[1], L.Blocks[2],
                       L.Threads[0], L.Threads[1], L.Threads[2],
                       L.SharedInBytes, Stream, Parameters.data(), nullptr))
      return Unknown;
    Begun.insert(Next);
    Next = G->Nodes.size();
  }
  return Success;
}

Result cuGraphExecDestroy(Graph *G) {
  ENTER();
  Live.erase(&use(G, true));
  delete G;
  return Success;
}

Result cuGraphDestroy(Graph *G) {
  ENTER();
  Live.erase(&use(G, false));
  delete G;
  return Success;
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)
