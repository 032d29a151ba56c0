// Versions, halos and lags of small regions, checked as printed.

#include "sluice/Schedule/Pipeline.h"
#include "sluice/Stream/Text.h"
#include "gtest/gtest.h"

using namespace sluice::schedule;

static const char *const Kernels = R"(sluice-stream 1
kernel @relax at "a.c:1" rank 2 {
  stream @a f32 [?, 4]
  stream @b f32 [?, 4]
  %up = load f32 @a [-1, 0]
  %right = load f32 @a [0, 1]
  %sum = fadd f32 (%up, %right)
  store f32 @b [0, 0] (%sum)
}
kernel @copy at "a.c:2" rank 2 {
  stream @a f32 [?, 4]
  stream @b f32 [?, 4]
  %v = load f32 @a [0, 0]
  store f32 @b [0, 0] (%v)
}
kernel @edge at "a.c:3" rank 1 {
  stream @a f32 [4]
  %v = const f32 1.0
  store f32 @a [0] (%v)
}
kernel @clamp at "a.c:4" rank 1 {
  stream @a f32 [4]
  stream @b f32 [4]
  cut 0 high
  %last = past i1 0
  %true = const i1 1
  %inside = xor i1 (%last, %true)
  %next = load f32 @a [1] if %inside
  %self = load f32 @a [-3] if %last
  %v = select f32 (%last, %self, %next)
  store f32 @b [2] (%v) if %inside
}
kernel @scan at "a.c:5" rank 1 {
  ordered
  stream @a f32 [4]
  %v = load f32 @a [-1]
  store f32 @a [0] (%v)
}
)";

/// The printed pipeline of a region on the arrays p and q, or the refusal.
static std::string build(const std::string &Calls, const Request &Asked,
                         const std::string &Repeats = "repeats") {
  auto M = sluice::stream::parseModule(
      Kernels + ("region @r at \"a.c:0\" " + Repeats +
                 " { array @p f32 array @q f32 " + Calls + " }"));
  if (!M)
    return toString(M.takeError());
  auto P = buildPipeline(*M, Asked);
  return P ? printPipeline(*P) : toString(P.takeError());
}

static bool has(const std::string &Text, const char *Part) {
  return Text.find(Part) != std::string::npos;
}

static const char *const CopyBack =
    "call @relax(@p, @q) call @copy(@q, @p) next @p @p next @q @q";

TEST(Pipeline, ACopyBackVanishesFromTheInterior) {
  EXPECT_EQ(build(CopyBack, {Form::Interior, 2, 4}),
            R"(pipeline @r interior depth 2 lanes 4
  in v0 = @p lag [0, 0] halo [-2, 0]..[0, 2] delay [1, 4]
  stage @relax step 0 lag [0, 4] halo [-1, 0]..[0, 1]
    read v0[-1, 0]
    read v0[0, 1]
    write v1[0, 0] delay [1, 4]
  stage @relax step 1 lag [0, 8] halo [0, 0]..[0, 0]
    read v1[-1, 0]
    read v1[0, 1]
    write v2[0, 0] delay [0, 0]
  out @p = v2
  out @q = v2
)");
}

TEST(Pipeline, OldVersionsPassThroughTheExactForm) {
  EXPECT_EQ(build(CopyBack, {}), R"(pipeline @r exact depth 1 lanes 1
  in v0 = @p lag [0, 0] halo [-1, 0]..[0, 1] delay [1, 1]
  in v1 = @q lag [0, 1] halo [0, 0]..[0, 0] delay [0, 0]
  stage @relax step 0 lag [0, 1] halo [0, 0]..[0, 0]
    read v0[-1, 0]
    read v0[0, 1]
    write v2[0, 0] else v1 delay [0, 0]
  stage @copy step 0 lag [0, 1] halo [0, 0]..[0, 0]
    read v2[0, 0]
    write v3[0, 0] wire v2 else v0 delay [0, 0]
  out @p = v3
  out @q = v2
)");
}

TEST(Pipeline, ASwapLeavesTheLastTwoSteps) {
  std::string Text =
      build("call @relax(@p, @q) next @p @q next @q @p", {Form::Interior, 3});
  EXPECT_TRUE(has(Text, "out @p = v2\n  out @q = v3\n")) << Text;
}

TEST(Pipeline, AFreshArrayHasABufferInEachStep) {
  std::string Text = build("call @relax(@p, @q) next @p @p", {Form::Exact, 2});
  EXPECT_TRUE(has(Text, "out @q = v3\n  out @q.1 = v4\n")) << Text;
}

TEST(Pipeline, CutsFoldInTheInterior) {
  EXPECT_EQ(build("call @clamp(@p, @q)", {Form::Interior}),
            R"(pipeline @r interior depth 1 lanes 1
  in v0 = @p lag [0] halo [-1]..[-1] delay [0]
  stage @clamp step 0 lag [1] halo [-2]..[-2]
    read v0[1]
    write v1[2] delay [0]
  out @q = v1
)");
}

TEST(Pipeline, ABoundaryNestIsRefusedOrSetAside) {
  const char *Calls = "call @relax(@p, @q) call @edge(@q)";
  EXPECT_TRUE(has(build(Calls, {}), "a.c:3 cannot be fused: it has fewer"));
  EXPECT_TRUE(has(build(Calls, {Form::Interior, 1, 1, true}), "aside @edge"));
}

TEST(Pipeline, Refusals) {
  EXPECT_TRUE(has(build("call @scan(@p)", {}), "[CannotFuse]"));
  EXPECT_TRUE(has(build("", {}), "[NothingToFuse]"));
  EXPECT_TRUE(has(build(CopyBack, {Form::Exact, 2}, ""), "[NoTimeLoop]"));
  EXPECT_TRUE(has(build(CopyBack, {Form::Exact, ~0U}), "[CascadeTooDeep]"));
}
