//! Prices and USD values.

use bardo_tools::prelude::*;
use proptest::prelude::*;
use serde_json::json;

use crate::amounts::any_u256;
use crate::seeded;

fn number(text: &str) -> Decimal {
    text.parse().unwrap()
}

fn any_decimal() -> impl Strategy<Value = Decimal> {
    (any_u256(), 0..=77_u8).prop_map(|(digits, scale)| Decimal::scaled(digits, scale))
}

#[test]
fn it_is_written_in_full_with_no_exponent() {
    assert_eq!(json!(number("0.1") + number("0.2")), "0.3");
    assert_eq!(json!(number("1") - number("2.50")), "-1.5");
    assert_eq!(json!(number("0.000")), "0");
    let tiny = Decimal::scaled(U256::from(1), 40);
    assert_eq!(json!(tiny), format!("0.{}1", "0".repeat(39)));
    assert_eq!(json!(number("1").checked_div(&tiny)), format!("1{}", "0".repeat(40)));
}

#[test]
fn a_format_s_precision_counts_decimals() {
    assert_eq!(format!("{:.2} USD", number("12345.678")), "12345.68 USD");
    assert_eq!(format!("{:>8.2}", number("0") - number("5")), "   -5.00");
}

#[test]
fn quotients_and_units_round_as_documented() {
    assert_eq!(number("2").checked_div(&number("3")), Some(number("0.666666666666666667")));
    let minus_two = number("0") - number("2");
    assert_eq!(json!(minus_two.checked_div(&number("3"))), "-0.666666666666666667");
    assert_eq!(number("1").checked_div(&number("0")), None);
    assert_eq!(number("0.0000001").to_units(6), Some(U256::from(1)));
    assert_eq!(minus_two.to_units(6), None);
    assert_eq!(Decimal::scaled(U256::MAX, 0).to_units(1), None);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn text_and_units_read_back(digits in any_u256(), scale in 0..=77_u8) {
        let value = Decimal::scaled(digits, scale);
        prop_assert_eq!(value.to_units(scale), Some(digits));
        prop_assert_eq!(number(&value.to_string()), value);
    }

    #[test]
    fn sums_and_products_are_exact(a in any_decimal(), b in any_decimal(), c in any_decimal()) {
        prop_assert_eq!(&(&a + &b) - &b, a.clone());
        prop_assert_eq!(&(&a + &b) * &c, &a * &c + &b * &c);
    }

    #[test]
    fn a_quotient_has_18_good_digits(top in any_decimal(), bottom in any_decimal()) {
        prop_assume!(!bottom.is_zero());
        let product = &top.checked_div(&bottom).unwrap() * &bottom;
        let margin = &top * &Decimal::scaled(U256::from(5), 18);
        prop_assert!(&top - &margin <= product && product <= &top + &margin);
    }
}
