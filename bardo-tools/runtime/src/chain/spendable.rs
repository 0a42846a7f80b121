//! What `"max"` means for something that an account holds.

use alloy_primitives::{Address, U256};
use bardo_tools::{Amount, AmountOrMax, Code, Result, Token};
use futures_util::future::try_join;

use super::View;
use crate::task::boxed;

/// Gas to keep back from `"max"` of the native coin: enough for a split swap, with the margins.
const GAS_KEPT_BACK: u64 = 1_500_000;

impl View {
    /// The amount that a caller named. `"max"` is the account's balance; of the native coin, that
    /// less the gas reserve and the fees of the write itself.
    #[boxed]
    pub async fn spendable(
        &self,
        token: &Token,
        account: Address,
        amount: &AmountOrMax,
    ) -> Result<Amount> {
        if let AmountOrMax::Exact(amount) = amount {
            return amount.of(token);
        }
        let kept = async {
            if *token.address != self.spec().coin() {
                return Ok(U256::ZERO);
            }
            Ok(self.spec().gas_reserve
                + self.gas_price().await?.fees().max_fee * U256::from(GAS_KEPT_BACK))
        };
        let (balance, kept) = try_join(self.raw_balance(*token.address, account), kept).await?;
        match balance.saturating_sub(kept) {
            U256::ZERO => {
                Err(Code::INSUFFICIENT_BALANCE.error(format!("{account} has no {token} to spare.")))
            }
            raw => Ok(token.amount(raw)),
        }
    }
}
