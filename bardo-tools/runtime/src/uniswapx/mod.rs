//! What the pipeline and the order tools both know of UniswapX.
//!
//! Orders are for the exclusive Dutch reactor, the one kind that needs no cosigner. One whose
//! output does not decay is a limit order.
#![allow(missing_docs, reason = "the bindings are generated")]

mod book;

use alloy_primitives::{Address, B256, U256};
use alloy_sol_types::{SolEvent, SolStruct, SolValue};
use bardo_tools::plan::{Call, Probe};
use bardo_tools::{Code, Result, sol};
use serde::Serialize;

pub use self::book::{OrderBook, Signed};
use crate::View;
use crate::chain::Filter;

/// The reactor's name in the address book.
pub const REACTOR: &str = "uniswapx_reactor";

sol! {
    #[derive(Debug, PartialEq, Eq, Serialize)]
    struct OrderInfo {
        address reactor; address swapper; uint256 nonce; uint256 deadline;
        address additionalValidationContract; bytes additionalValidationData;
    }

    #[derive(Debug, PartialEq, Eq, Serialize)]
    struct DutchOutput { address token; uint256 startAmount; uint256 endAmount; address recipient; }

    /// As it is signed. The reactor nests the three input fields, which encodes the same.
    #[derive(Debug, PartialEq, Eq, Serialize)]
    struct ExclusiveDutchOrder {
        OrderInfo info; uint256 decayStartTime; uint256 decayEndTime;
        address exclusiveFiller; uint256 exclusivityOverrideBps;
        address inputToken; uint256 inputStartAmount; uint256 inputEndAmount;
        DutchOutput[] outputs;
    }

    #[derive(Debug, Serialize)]
    struct TokenPermissions { address token; uint256 amount; }

    #[derive(Debug, Serialize)]
    struct PermitWitnessTransferFrom {
        TokenPermissions permitted; address spender; uint256 nonce; uint256 deadline;
        ExclusiveDutchOrder witness;
    }

    #[derive(Debug)]
    interface INonces {
        function nonceBitmap(address owner, uint256 word) external view returns (uint256);
        function invalidateUnorderedNonces(uint256 word, uint256 mask) external;
    }

    #[derive(Debug)]
    event Fill(bytes32 indexed orderHash, address indexed filler, address indexed swapper, uint256 nonce);
}

impl ExclusiveDutchOrder {
    /// Reads an order that is encoded in just one way, so that the reactor reads the same.
    pub fn decode(encoded: &[u8]) -> Result<Self> {
        let order = <Self as SolValue>::abi_decode(encoded).ok();
        let order = order.filter(|order| order.abi_encode() == encoded);
        order.ok_or_else(|| Code::INTERNAL.error("The order is malformed."))
    }

    /// The name that the reactor and the order service know it by.
    pub fn hash(&self) -> B256 {
        self.eip712_hash_struct()
    }

    /// The last second at which it can be filled.
    pub fn expires_at(&self) -> u64 {
        self.info.deadline.saturating_to()
    }

    /// Whether it asks the same all along.
    pub fn is_limit(&self) -> bool {
        self.outputs.iter().all(|output| output.startAmount == output.endAmount)
    }

    /// What the wallet signs: Permit2 lets the reactor take the input, for this order alone.
    pub fn permit(&self) -> PermitWitnessTransferFrom {
        PermitWitnessTransferFrom {
            permitted: TokenPermissions { token: self.inputToken, amount: self.inputEndAmount },
            spender: self.info.reactor,
            nonce: self.info.nonce,
            deadline: self.info.deadline,
            witness: self.clone(),
        }
    }

    /// The call that spends its nonce, after which nobody can fill it.
    pub fn cancellation(&self, permit2: Address) -> Call {
        let (word, bit) = self.nonce_place();
        Call::new(permit2, &INonces::invalidateUnorderedNoncesCall { word, mask: U256::ONE << bit })
    }

    /// Reads the word of Permit2's that holds its nonce.
    pub fn nonce_probe(&self, permit2: Address) -> Probe {
        Probe::new("the order's nonce", permit2, &self.nonce_question(), 0)
    }

    /// Whether that word shows a fill or a cancellation.
    pub fn is_spent_in(&self, word: U256) -> bool {
        word.bit(self.nonce_place().1)
    }

    /// Whether it has been filled or cancelled.
    pub async fn is_spent(&self, view: &View) -> Result<bool> {
        let word = view.read(view.spec().contract("permit2")?, self.nonce_question()).await?;
        Ok(self.is_spent_in(word))
    }

    /// The transaction that filled it, in block `since` or later.
    pub async fn fill(&self, view: &View, since: u64) -> Result<Option<B256>> {
        let filter = Filter::new()
            .address(self.info.reactor)
            .event_signature(Fill::SIGNATURE_HASH)
            .topic1(self.hash());
        let mut scan = view.logs(filter, since..=u64::MAX);
        while let Some(page) = scan.next_page().await? {
            if let Some(log) = page.logs.first() {
                return Ok(Some(log.transaction_hash.unwrap_or_default()));
            }
        }
        Ok(None)
    }

    fn nonce_question(&self) -> INonces::nonceBitmapCall {
        INonces::nonceBitmapCall { owner: self.info.swapper, word: self.nonce_place().0 }
    }

    fn nonce_place(&self) -> (U256, usize) {
        (self.info.nonce >> 8, self.info.nonce.byte(0).into())
    }
}
