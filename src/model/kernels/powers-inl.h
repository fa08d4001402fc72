// Vector functions for the files that Highway compiles once for each instruction set.
#if defined(KGPROBE_POWERS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef KGPROBE_POWERS_INL_H
#undef KGPROBE_POWERS_INL_H
#else
#define KGPROBE_POWERS_INL_H
#endif

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace kgprobe::HWY_NAMESPACE {

/// Adding this rounds to a whole number, and leaves its biased exponent in the lowest bits.
constexpr float kRounder = 0x1.8p23F + 127;

/// 2^(whole + fraction), to about one rounding, where `shifted` is the whole part plus kRounder.
template <typename Vector>
HWY_INLINE Vector power_of_two(Vector shifted, Vector fraction) {
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::DFromV<Vector> d;
  // A minimax fit between -1/2 and 1/2.
  Vector power = hn::Set(d, 0.00132647273F);
  // NOLINTNEXTLINE(modernize-use-std-numbers): the fit's linear term is near ln 2 but is not ln 2.
  for (const float term : {0.00967151299F, 0.0555073358F, 0.240222424F, 0.693147004F, 1.0F})
    power = hn::MulAdd(power, fraction, hn::Set(d, term));
  const auto whole = hn::ShiftLeft<23>(hn::BitCast(hn::RebindToUnsigned<decltype(d)>(), shifted));
  return hn::Mul(power, hn::BitCast(d, whole));
}

/// cap * tanh(x / cap).
template <typename Vector>
HWY_INLINE Vector soft_capped(Vector x, float cap) {
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::DFromV<Vector> d;
  // Adding 0 * x lets a NaN through, which Tanh would lose.
  return hn::MulAdd(x, hn::Zero(d),
                    hn::Mul(hn::Set(d, cap), hn::Tanh(d, hn::Div(x, hn::Set(d, cap)))));
}

}  // namespace kgprobe::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
