//! A chain with one sender, and its mempool.

use std::collections::BTreeMap;

use alloy_primitives::{B256, U256};

use super::Dice;

const USUAL_BASE_FEE: u64 = 10;
/// The most blocks that a reorganisation removes.
const DEEPEST_REORG: usize = 3;

/// What a transaction does when it succeeds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Effect {
    /// Sets the allowance of the action with this number.
    Approve(usize),
    /// Runs this op of the action with this number, which uses up its allowance.
    Step(usize, usize),
    Revoke(usize),
    VoidOrder(usize),
    Cancel,
    /// Another program's transaction.
    Foreign,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Signed {
    pub(super) nonce: u64,
    pub(super) max_fee: u64,
    pub(super) effect: Effect,
}

/// The transaction with one nonce, in its block.
#[derive(Clone, Copy, Debug)]
pub(super) struct Included {
    /// Its index in [`Chain::signed`].
    pub(super) id: usize,
    pub(super) block: u64,
    pub(super) block_hash: B256,
    pub(super) success: bool,
}

pub(super) struct Chain {
    pub(super) block_seconds: u64,
    pub(super) confirmations: u64,
    pub(super) height: u64,
    pub(super) base_fee: u64,
    /// Everything that was ever signed.
    pub(super) signed: Vec<Signed>,
    /// The sender's mined transactions, by nonce.
    pub(super) mined: Vec<Included>,
    /// The actions whose orders the service has.
    pub(super) posted: Vec<usize>,
    /// By nonce, each transaction that some node still has, the best last.
    pool: BTreeMap<u64, Vec<usize>>,
    blocks_made: usize,
    /// No reorganisation goes below this height.
    finalised: u64,
    spike_ends: u64,
}

pub(super) fn hash_of(id: usize) -> B256 {
    U256::from(id).into()
}

pub(super) fn id_of(hash: B256) -> usize {
    U256::from_be_bytes(hash.0).to()
}

impl Chain {
    pub(super) fn new(dice: &mut Dice) -> Self {
        let (signed, mined, posted, pool) = Default::default();
        let (block_seconds, confirmations) = ([2, 6, 12][dice.below(3)], [1, 1, 2][dice.below(3)]);
        let (height, blocks_made, finalised, spike_ends, base_fee) = (0, 0, 0, 0, USUAL_BASE_FEE);
        Self {
            block_seconds,
            confirmations,
            height,
            base_fee,
            signed,
            mined,
            posted,
            pool,
            blocks_made,
            finalised,
            spike_ends,
        }
    }

    pub(super) fn nonce(&self) -> u64 {
        self.mined.len() as u64
    }

    /// The nonce after the transactions that the node has in its pool.
    pub(super) fn pending_nonce(&self) -> u64 {
        (self.nonce()..).find(|nonce| !self.pool.contains_key(nonce)).expect("the pool is finite")
    }

    pub(super) fn sign(&mut self, signed: Signed) -> usize {
        self.signed.push(signed);
        self.signed.len() - 1
    }

    pub(super) fn receipt(&self, id: usize) -> Option<Included> {
        self.mined
            .get(usize::try_from(self.signed[id].nonce).ok()?)
            .copied()
            .filter(|it| it.id == id)
    }

    /// Whether the node would find this transaction by its hash.
    pub(super) fn has_seen(&self, id: usize) -> bool {
        self.receipt(id).is_some() || self.pool.values().flatten().any(|known| *known == id)
    }

    pub(super) fn accept(&mut self, id: usize) {
        let signed = &self.signed;
        if signed[id].nonce >= self.nonce() {
            let rivals = self.pool.entry(signed[id].nonce).or_default();
            rivals.push(id);
            rivals.sort_by_key(|id| signed[*id].max_fee);
        }
    }

    /// What succeeded, newest first.
    pub(super) fn effects(&self) -> impl Iterator<Item = Effect> {
        self.mined.iter().rev().filter(|it| it.success).map(|it| self.signed[it.id].effect)
    }

    pub(super) fn is_approved(&self, action: usize) -> bool {
        let touches = |effect: &Effect| matches!(*effect, Effect::Approve(of) | Effect::Step(of, _) | Effect::Revoke(of) if of == action);
        self.effects().find(touches) == Some(Effect::Approve(action))
    }

    pub(super) fn is_quiet(&self) -> bool {
        !self.pool.contains_key(&self.nonce())
    }

    pub(super) fn mine(&mut self, dice: &mut Dice) {
        if dice.fault("fee spike", 80) {
            self.base_fee = USUAL_BASE_FEE << (1 + dice.below(6));
            self.spike_ends = self.height + 1 + dice.below(20) as u64;
        } else if self.height >= self.spike_ends {
            self.base_fee = USUAL_BASE_FEE;
        }
        if dice.fault("foreign transaction", 100) {
            let id = self.sign(Signed {
                nonce: self.nonce(),
                max_fee: u64::MAX,
                effect: Effect::Foreign,
            });
            self.accept(id);
        }
        if dice.fault("pool emptied", 60) {
            self.pool.retain(|_, rivals| {
                rivals.iter().any(|id| self.signed[*id].effect == Effect::Foreign)
            });
        }
        if dice.fault("reorg", 40) {
            self.roll_back(dice);
        }
        (self.height, self.blocks_made) = (self.height + 1, self.blocks_made + 1);
        self.finalised = self.finalised.max(self.height.saturating_sub(DEEPEST_REORG as u64));
        if dice.fault("block without us", 10) {
            return;
        }
        while let Some(rivals) = self.pool.get(&self.nonce()) {
            let mut payers =
                rivals.iter().copied().filter(|id| self.signed[*id].max_fee >= self.base_fee);
            // The builder may not have heard of the replacement.
            let takes_oldest = rivals.len() > 1 && dice.fault("outbid transaction mined", 4);
            let Some(id) = (if takes_oldest { payers.next() } else { payers.next_back() }) else {
                break;
            };
            let is_step = matches!(self.signed[id].effect, Effect::Step(..));
            let success = !(is_step && dice.fault("revert", 20));
            self.pool.remove(&self.nonce());
            self.mined.push(Included {
                id,
                block: self.height,
                block_hash: hash_of(self.blocks_made),
                success,
            });
        }
    }

    /// Nodes put most of a removed block's transactions back in their pools.
    fn roll_back(&mut self, dice: &mut Dice) {
        self.height =
            self.height.saturating_sub(1 + dice.below(DEEPEST_REORG) as u64).max(self.finalised);
        while let Some(Included { id, .. }) = self.mined.pop_if(|last| last.block > self.height) {
            if self.signed[id].effect == Effect::Foreign || !dice.one_in(3) {
                self.accept(id);
            }
        }
    }
}
