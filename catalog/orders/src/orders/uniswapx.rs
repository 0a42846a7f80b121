//! UniswapX's orders, in the form that the pipeline checks, signs and posts.
//!
//! Orders are for the exclusive Dutch reactor, the one kind that needs no cosigner. One whose
//! output does not decay is a limit order.
#![allow(missing_docs, reason = "the bindings are generated")]

use alloy_sol_types::{SolEvent, SolStruct, SolValue};
use bardo_tools::plan::{Order, Probe};
use bardo_tools_runtime::chain::Filter;
use bardo_tools_runtime::orders::{ORDER_FORMATS, OffchainOrder};
use bardo_tools_runtime::positions::BoxFuture;
use bardo_tools_runtime::prelude::*;
use bardo_tools_runtime::{ChainSpec, permit2};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::fields::Fields;

/// The longest that an order may be open.
pub(super) const LONGEST_ORDER_SECONDS: u32 = 7 * 24 * 3600;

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

#[linkme::distributed_slice(ORDER_FORMATS)]
static UNISWAPX: fn(&[u8]) -> Option<Box<dyn OffchainOrder>> =
    |encoded| Some(Box::new(ExclusiveDutchOrder::decode(encoded)?));

impl ExclusiveDutchOrder {
    /// Reads an order that is encoded in just one way, so that the reactor reads the same.
    pub fn decode(encoded: &[u8]) -> Option<Self> {
        <Self as SolValue>::abi_decode(encoded).ok().filter(|order| order.abi_encode() == encoded)
    }

    /// The last second at which it can be filled.
    pub fn expires_at(&self) -> u64 {
        self.info.deadline.saturating_to()
    }

    fn nonce_question(&self) -> INonces::nonceBitmapCall {
        INonces::nonceBitmapCall { owner: self.info.swapper, word: self.nonce_place().0 }
    }

    fn nonce_place(&self) -> (U256, usize) {
        (self.info.nonce >> 8, self.info.nonce.byte(0).into())
    }
}

impl OffchainOrder for ExclusiveDutchOrder {
    fn hash(&self) -> B256 {
        self.eip712_hash_struct()
    }

    fn check(&self, view: &View, plan: &Plan, declared: &Order) -> Result<[U256; 2]> {
        let &Order { sells, buys, recipient, expires_at, .. } = declared;
        let (info, field) = (&self.info, Fields("order"));
        field.is("reactor", info.reactor, view.spec().contract(REACTOR)?)?;
        field.is("swapper", info.swapper, plan.wallet)?;
        field.is("deadline", info.deadline, U256::from(expires_at))?;
        field.within(
            "deadline",
            expires_at,
            plan.deadline,
            view.now() + u64::from(LONGEST_ORDER_SECONDS),
        )?;
        let validator = info.additionalValidationContract;
        field.is("additionalValidationContract", validator, Address::ZERO)?;
        field.is("exclusiveFiller", self.exclusiveFiller, Address::ZERO)?;
        field.is("inputToken", self.inputToken, sells.token)?;
        field.is("inputStartAmount", self.inputStartAmount, sells.raw)?;
        field.is("inputEndAmount", self.inputEndAmount, sells.raw)?;
        field.within("decayEndTime", self.decayEndTime, self.decayStartTime, info.deadline)?;
        field.is("outputs.length", self.outputs.len(), 1)?;
        let output = &self.outputs[0];
        field.is("outputs.token", output.token, buys.token)?;
        field.is("outputs.recipient", output.recipient, recipient)?;
        field.within(
            "outputs.endAmount",
            output.endAmount,
            buys.raw.max(U256::ONE),
            output.startAmount,
        )?;
        view.spec().uniswapx_api.check_configured()?;
        Ok([output.startAmount, output.endAmount])
    }

    /// Permit2 lets the reactor take the input, for this order alone.
    fn permit(&self) -> permit2::Message {
        permit2::Message::of(&PermitWitnessTransferFrom {
            permitted: TokenPermissions { token: self.inputToken, amount: self.inputEndAmount },
            spender: self.info.reactor,
            nonce: self.info.nonce,
            deadline: self.info.deadline,
            witness: self.clone(),
        })
    }

    fn post<'a>(&'a self, chain: &'a ChainSpec, signature: &'a Bytes) -> BoxFuture<'a, Result<()>> {
        #[derive(Deserialize)]
        struct Accepted {
            hash: B256,
        }
        let is_limit = self.outputs.iter().all(|output| output.startAmount == output.endAmount);
        let (path, kind) = if is_limit { ("limit-order", "Limit") } else { ("order", "Dutch") };
        let body = json!({
            "encodedOrder": Bytes::from(self.abi_encode()),
            "signature": signature,
            "chainId": chain.id,
            "orderType": kind,
        });
        Box::pin(async move {
            match chain.uniswapx_api.post::<Accepted>(path, &body).await?.hash == self.hash() {
                true => Ok(()),
                false => {
                    Err(Code::FIELD_MISMATCH
                        .error("The service answered with another order's `hash`."))
                }
            }
        })
    }

    fn cancellation(&self, permit2: Address) -> Call {
        let (word, bit) = self.nonce_place();
        Call::new(permit2, &INonces::invalidateUnorderedNoncesCall { word, mask: U256::ONE << bit })
    }

    fn nonce_bit(&self, permit2: Address) -> (Probe, usize) {
        (Probe::new("the order's nonce", permit2, &self.nonce_question(), 0), self.nonce_place().1)
    }

    fn fill<'a>(&'a self, view: &'a View, since: u64) -> BoxFuture<'a, Result<Option<B256>>> {
        let filter = Filter::new().address(self.info.reactor).event_signature(Fill::SIGNATURE_HASH);
        Box::pin(async move {
            let mut scan = view.logs(filter.topic1(self.hash()), since..=u64::MAX);
            while let Some(page) = scan.next_page().await? {
                if let Some(log) = page.logs.first() {
                    return Ok(Some(log.transaction_hash.unwrap_or_default()));
                }
            }
            Ok(None)
        })
    }

    fn is_spent<'a>(&'a self, view: &'a View) -> BoxFuture<'a, Result<bool>> {
        Box::pin(async move {
            let word = view.read(view.spec().contract("permit2")?, self.nonce_question()).await?;
            Ok(word.bit(self.nonce_place().1))
        })
    }
}
