//! Times the permissively licensed, cargo-only big-integer crates on what verifiers do.

use std::hint::black_box;
use std::time::{Duration, Instant};

fn microseconds<T>(mut operation: impl FnMut() -> T) -> f64 {
    let (start, mut runs, mut batch) = (Instant::now(), 0, 1);
    while start.elapsed() < Duration::from_millis(100) {
        (0..batch).for_each(|_| drop(black_box(operation())));
        runs += batch;
        batch *= 2;
    }
    start.elapsed().as_secs_f64() * 1e6 / f64::from(runs)
}

macro_rules! measure {
    ($name:literal, $integer:ty, $gcd:expr) => {
        for digits in [13_u32, 300, 10_000, 300_000] {
            let a = <$integer>::from(3_u8).pow((digits * 21 / 10) as _) + 2_u8;
            let b = <$integer>::from(7_u8).pow((digits * 118 / 100) as _) + 4_u8;
            let (product, text) = (&a * &b + 1_u8, a.to_string());
            println!(
                "| {} | {digits} | {:.3} | {:.3} | {:.3} | {:.3} |",
                $name,
                microseconds(|| black_box(&a) * &b),
                microseconds(|| black_box(&product) / &b),
                microseconds(|| $gcd(black_box(&a), &b)),
                microseconds(|| black_box(&text).parse::<$integer>()),
            );
        }
    };
}

fn main() {
    println!("| crate | digits | multiply, µs | divide | gcd | parse |\n|---|---|---|---|---|---|");
    measure!("dashu", dashu_int::UBig, dashu_int::ops::Gcd::gcd);
    measure!("ibig", ibig::UBig, ibig::UBig::gcd);
    measure!("num-bigint", num_bigint::BigUint, num_integer::Integer::gcd);
}
