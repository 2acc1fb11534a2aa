use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::Status;

/// Every set of instructions that this processor has.
fn arches() -> Vec<Arch> {
    let mut arches = vec![Arch::Scalar, Arch::new()];
    #[cfg(target_arch = "x86_64")]
    arches.extend(pulp::x86::V3::try_new().map(Arch::V3));
    arches.dedup_by_key(|arch| std::mem::discriminant(arch));
    arches
}

fn assert_agrees(a: &[IBig], b: &[IBig]) {
    let context = Context::default();
    let coefficient = |k: usize| -> IBig {
        (k.saturating_sub(b.len() - 1)..a.len().min(k + 1)).map(|i| &a[i] * &b[k - i]).sum()
    };
    let expected: Vec<IBig> = (0..a.len() + b.len() - 1).map(coefficient).collect();
    let largest = expected.iter().max().unwrap();
    let place = expected.iter().position(|value| value == largest).unwrap();
    let energy = expected.iter().map(|c| 2 * c * c).sum::<IBig>()
        + expected.windows(2).map(|pair| &pair[0] * &pair[1]).sum::<IBig>();
    for arch in arches() {
        let product = Product(Product::on(arch, a, b, &context).unwrap());
        assert_eq!(product.maximum(), (place, largest.clone()), "{arch:?}");
        assert_eq!(product.energy(&context).unwrap(), energy, "{arch:?}");
        assert_eq!(product.into_coefficients(&context).unwrap(), expected, "{arch:?}");
    }
}

fn polynomial() -> impl Strategy<Value = Vec<IBig>> {
    prop_oneof![0..70_usize, 0..400_usize, 0..3000_usize].prop_flat_map(|bits| {
        let bytes = prop_oneof![any::<u8>(), Just(0), Just(255)];
        let term =
            (prop::collection::vec(bytes, bits.div_ceil(8)), -1..=1, 0..=bits, any::<bool>());
        let term = term.prop_map(|(bytes, sign, shift, short)| {
            IBig::from(UBig::from_le_bytes(&bytes) >> if short { shift } else { 0 }) * sign
        });
        prop::collection::vec(term, 1..50)
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 60, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn products_and_squares_are_those_of_the_definition(a in polynomial(), b in polynomial()) {
        assert_agrees(&a, &b);
        assert_agrees(&a, &a);
    }
}

/// Equal coefficients of all ones meet the bound that sets the number of primes.
#[test]
fn the_largest_coefficients_do_not_wrap() {
    for bits in (1..150).chain(1168..1178).chain([1280, 1281]) {
        for length in [15, 16] {
            let a = vec![(IBig::ONE << bits) - 1; length];
            assert_agrees(&a, &a);
            assert_agrees(&a, &vec![1 - (IBig::ONE << (bits + 1)); length]);
        }
    }
}

#[test]
fn products_that_end_near_the_edge_of_a_batch() {
    let a: Vec<IBig> = (0..1020_i64).map(|k| IBig::from(k * k % 1009 - 400).pow(5)).collect();
    for length in [502, 503, 504, 505, 1015, 1016] {
        assert_agrees(&a[..length], &a[..10]);
    }
}

/// Too long for the definition, so both sides are evaluated modulo an unrelated prime.
#[test]
fn long_products_have_the_right_values() {
    const MODULUS: i128 = (1 << 61) - 1;
    let value = |terms: &[IBig]| {
        terms
            .iter()
            .rfold(0, |sum, term| (sum * 0x1234_5678_9abc + term % MODULUS).rem_euclid(MODULUS))
    };
    let terms = |length: usize, seed: i64| -> Vec<IBig> {
        let next = |state: &i64| Some(state.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(1));
        std::iter::successors(Some(seed), next).take(length).map(IBig::from).collect()
    };
    for (left, right) in
        [(256, 257), (257, 257), (9, 2040), (1500, 1500), (9000, 7000), (9, 17_000)]
    {
        let (a, b, context) = (terms(left, 1), terms(right, 2), Context::default());
        for arch in arches() {
            let product = Product(Product::on(arch, &a, &b, &context).unwrap());
            let product = product.into_coefficients(&context).unwrap();
            assert_eq!(product.len(), left + right - 1);
            assert_eq!(value(&product), value(&a) * value(&b) % MODULUS, "{left} {arch:?}");
        }
    }
}

#[test]
fn an_empty_factor_gives_no_coefficients() {
    assert_eq!(product(&[], &[IBig::ONE], &Context::default()), Ok(vec![]));
}

#[test]
fn one_huge_coefficient_among_many_is_undecided() {
    let mut a = vec![IBig::ONE; 100_000];
    a[7] <<= 500_000;
    for b in [&a[..], &a[..2]] {
        assert_eq!(product(&a, b, &Context::default()).unwrap_err().status(), Status::Undecided);
    }
}
