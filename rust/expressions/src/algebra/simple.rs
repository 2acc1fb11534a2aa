//! The numbers that have short exact names, and what each costs to describe, in nats.

use std::f64::consts::{LN_2, LN_10, PI};
use std::sync::LazyLock;

use super::form::Role;

const MAX_INTEGER: f64 = 1e6;
/// Entries above this cost are consulted only for a number known to within one per cent.
const CHEAP: f64 = 8.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Irrational {
    Pi,
    LogOf(f64),
}

/// The `root`-th root of `numerator / denominator * irrational^power`.
#[derive(Clone, Copy, Debug)]
pub struct Simple {
    pub value: f64,
    pub cost: f64,
    pub numerator: u32,
    pub denominator: u32,
    pub irrational: Irrational,
    pub power: i32,
    pub root: u32,
}

impl Simple {
    /// Rational, and not an integer.
    pub fn is_fraction(&self) -> bool {
        self.root == 1 && self.power == 0 && self.denominator > 1
    }
}

fn fraction(numerator: u32, denominator: u32, role: Role) -> Simple {
    let (p, q) = (f64::from(numerator), f64::from(denominator));
    let cost = match role {
        Role::Coefficient if p * q > 1.0 => 1.3 + 2.0 * (p * q).ln(),
        _ => 1.5 * (p * q).ln() + 0.7 * (q - 2.0).max(0.0),
    };
    Simple {
        value: p / q,
        cost,
        numerator,
        denominator,
        irrational: Irrational::Pi,
        power: 0,
        root: 1,
    }
}

fn sorted(mut table: Vec<Simple>) -> Vec<Simple> {
    table.sort_by(|a, b| a.value.total_cmp(&b.value));
    table.dedup_by(|later, kept| {
        let same = later.value - kept.value < 1e-13 * kept.value;
        if same && later.cost < kept.cost {
            *kept = *later;
        }
        same
    });
    table
}

static EXPONENTS: LazyLock<Vec<Simple>> = LazyLock::new(|| {
    let fractions = (1..=5).flat_map(|q| (1..=16).map(move |p| fraction(p, q, Role::Exponent)));
    sorted(fractions.filter(|simple| simple.denominator < 5 || simple.numerator < 8).collect())
});

static COEFFICIENTS: LazyLock<Vec<Simple>> = LazyLock::new(|| {
    let mut irrationals = vec![(Irrational::Pi, PI, 0, 0.0)];
    for sign in [1, -1] {
        irrationals.extend(
            (1..=4).map(|power| (Irrational::Pi, PI, sign * power, 1.0 + 1.5 * f64::from(power))),
        );
        irrationals.extend([
            (Irrational::LogOf(2.0), LN_2, sign, 7.0),
            (Irrational::LogOf(10.0), LN_10, sign, 7.0),
        ]);
    }
    let mut table = Vec::new();
    for plain in
        (1..=128).flat_map(|q| (1..=1024 / q).map(move |p| fraction(p, q, Role::Coefficient)))
    {
        for &(irrational, size, power, extra) in &irrationals {
            for (root, root_cost) in [(1, 0.0), (2, 2.5), (3, 5.0), (4, 5.5)] {
                let is_plain = root == 1 && power == 0;
                let cost =
                    if is_plain { plain.cost } else { plain.cost.max(2.5) + extra + root_cost };
                // 4.7 is a measured constant, and is not to be written 47/10.
                let (top, bottom) = (plain.numerator, plain.denominator);
                let most = if bottom % 5 == 0 { 20 } else { 120 };
                let reads_as_decimal = is_plain && bottom > 1 && (top * bottom > most || top > 16);
                if cost < 15.5 && (root == 1 || irrational == Irrational::Pi) && !reads_as_decimal {
                    let value = (plain.value * size.powi(power)).powf(f64::from(root).recip());
                    table.push(Simple { value, cost, irrational, power, root, ..plain });
                }
            }
        }
    }
    sorted(table)
});

static CHEAP_COEFFICIENTS: LazyLock<Vec<Simple>> =
    LazyLock::new(|| COEFFICIENTS.iter().filter(|simple| simple.cost < CHEAP).copied().collect());

/// The simple numbers within `reach` of the magnitude of `value`.
pub fn near(value: f64, reach: f64, role: Role) -> impl Iterator<Item = Simple> {
    let size = value.abs();
    let table = match role {
        Role::Exponent => &*EXPONENTS,
        Role::Coefficient if reach > 0.01 * size => &*CHEAP_COEFFICIENTS,
        Role::Coefficient => &*COEFFICIENTS,
    };
    let first = table.partition_point(|simple| simple.value < size - reach);
    let listed = table[first..].iter().take_while(move |simple| simple.value <= size + reach);
    let whole = size.round();
    let integer = ((1.0..MAX_INTEGER).contains(&whole) && (whole - size).abs() <= reach)
        .then(|| fraction(whole as u32, 1, role));
    listed.copied().chain(integer)
}

/// The name of the magnitude of `value`, if it has one.
pub fn exactly(value: f64, role: Role) -> Option<Simple> {
    near(value, 1e-12 * value.abs(), role).next()
}
