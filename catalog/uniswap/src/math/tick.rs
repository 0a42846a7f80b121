//! Ticks, and the square-root prices that they stand for.

use alloy_primitives::{U256, uint};

/// The lowest tick of any pool.
pub const MIN_TICK: i32 = -MAX_TICK;
/// The highest tick of any pool.
pub const MAX_TICK: i32 = 887_272;
/// The square-root price at [`MIN_TICK`], in Q64.96.
pub const MIN_SQRT_PRICE: U256 = uint!(4295128739_U256);
/// The square-root price at [`MAX_TICK`], in Q64.96.
pub const MAX_SQRT_PRICE: U256 = uint!(1461446703485210103287273052203988822378723970342_U256);

/// Entry `i` is 1.0001^(-2^i / 2) in Q0.128, rounded as the protocol rounds it.
const FACTORS: [u128; 20] = [
    0xfffc_b933_bd6f_ad37_aa2d_162d_1a59_4001,
    0xfff9_7272_373d_4132_59a4_6990_580e_213a,
    0xfff2_e50f_5f65_6932_ef12_357c_f3c7_fdcc,
    0xffe5_caca_7e10_e4e6_1c36_24ea_a094_1cd0,
    0xffcb_9843_d60f_6159_c9db_5883_5c92_6644,
    0xff97_3b41_fa98_c081_472e_6896_dfb2_54c0,
    0xff2e_a164_66c9_6a38_43ec_78b3_26b5_2861,
    0xfe5d_ee04_6a99_a2a8_11c4_61f1_969c_3053,
    0xfcbe_86c7_900a_88ae_dcff_c83b_479a_a3a4,
    0xf987_a725_3ac4_1317_6f2b_074c_f781_5e54,
    0xf339_2b08_22b7_0005_940c_7a39_8e4b_70f3,
    0xe715_9475_a2c2_9b74_43b2_9c7f_a6e8_89d9,
    0xd097_f3bd_fd20_22b8_845a_d8f7_92aa_5825,
    0xa9f7_4646_2d87_0fdf_8a65_dc1f_90e0_61e5,
    0x70d8_69a1_56d2_a1b8_90bb_3df6_2baf_32f7,
    0x31be_135f_97d0_8fd9_8123_1505_542f_cfa6,
    0x09aa_508b_5b7a_84e1_c677_de54_f3e9_9bc9,
    0x005d_6af8_dedb_8119_6699_c329_225e_e604,
    0x0000_2216_e584_f5fa_1ea9_2604_1bed_fe98,
    0x0000_0000_048a_1703_91f7_dc42_444e_8fa2,
];

/// The square root of 1.0001^`tick` in Q64.96, exactly as v3 and v4 compute it. A tick out of
/// range counts as the nearest one in range.
pub fn sqrt_price_at(tick: i32) -> U256 {
    let distance = tick.clamp(MIN_TICK, MAX_TICK).unsigned_abs();
    let selected = (0..).zip(FACTORS).filter(|(bit, _)| distance >> bit & 1 == 1);
    let Some(below_one) = selected.map(|(_, factor)| factor).reduce(mul_q128) else {
        return U256::ONE << 96;
    };
    if tick < 0 {
        U256::from(below_one.div_ceil(1 << 32))
    } else {
        (U256::MAX / U256::from(below_one) + U256::from(u32::MAX)) >> 32
    }
}

/// The highest tick whose square-root price is at most `sqrt_price`, or the lowest of all.
pub fn tick_at(sqrt_price: U256) -> i32 {
    let estimate = (f64::from(sqrt_price) / 2_f64.powi(96)).log(1.0001) * 2.0;
    #[expect(clippy::cast_possible_truncation, reason = "it saturates, and is corrected below")]
    let nearest = (estimate.round() as i32).clamp(MIN_TICK, MAX_TICK);
    (nearest - i32::from(sqrt_price_at(nearest) > sqrt_price)).max(MIN_TICK)
}

/// The upper half of a 256-bit product.
fn mul_q128(a: u128, b: u128) -> u128 {
    const LOW: u128 = u64::MAX as u128;
    let (a_high, a_low, b_high, b_low) = (a >> 64, a & LOW, b >> 64, b & LOW);
    let first = a_high * b_low + ((a_low * b_low) >> 64);
    let second = a_low * b_high + (first & LOW);
    a_high * b_high + (first >> 64) + (second >> 64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ends_of_the_range_are_the_protocols_constants() {
        assert_eq!(sqrt_price_at(MIN_TICK), MIN_SQRT_PRICE);
        assert_eq!(sqrt_price_at(MAX_TICK), MAX_SQRT_PRICE);
        assert_eq!(sqrt_price_at(i32::MIN), MIN_SQRT_PRICE);
        assert_eq!(sqrt_price_at(0), U256::ONE << 96);
    }

    #[test]
    fn a_price_belongs_to_the_tick_at_or_below_it() {
        for tick in (MIN_TICK + 1..MAX_TICK).step_by(997).chain([-1, 0, 1, MAX_TICK]) {
            assert_eq!(tick_at(sqrt_price_at(tick)), tick);
            assert_eq!(tick_at(sqrt_price_at(tick) - U256::ONE), tick - 1);
        }
        assert_eq!(tick_at(U256::ZERO), MIN_TICK);
    }

    #[test]
    fn every_factor_follows_the_closed_form() {
        for tick in (0..20).flat_map(|bit| [1 << bit, -(1 << bit)]) {
            let expected = 1.0001_f64.powf(f64::from(tick) / 2.0) * 2_f64.powi(96);
            let error = f64::from(sqrt_price_at(tick)) / expected - 1.0;
            assert!(error.abs() < 1e-10, "tick {tick} is off by {error}");
        }
    }
}
