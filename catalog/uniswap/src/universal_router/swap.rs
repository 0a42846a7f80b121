//! The commands for one swap: its paths, the payout and the refunds.

use std::collections::BTreeSet;

use alloy_primitives::{Address, U256};
use bardo_tools::Token;

use super::Swap;
use super::commands::{Commands, ROUTER, Run, SENDER, WHOLE_BALANCE};
use crate::math::Exact;
use crate::pool::PoolId;
use crate::route::{Hop, Path, Route, apportion};

/// Leaves nothing in the router, except unspent native coin if that is the input.
pub(super) fn write(commands: &mut Commands, swap: &Swap<'_>, limit: u128) {
    let Swap { route, recipient, .. } = *swap;
    let mut writer = Writer { commands, route, leftovers: BTreeSet::new() };
    let (floor, ceiling) = match route.exact {
        Exact::Input => (limit, route.amount_in()),
        Exact::Output => (route.amount_out(), limit),
    };
    match &route.paths[..] {
        [path] if path.currency_out() == route.currency_out => {
            writer.path(path, ceiling, recipient, floor);
        }
        paths => {
            // The ceilings of the paths add up to the swap's. The floor applies to their sum.
            let ceilings = apportion(ceiling, paths.iter().map(Path::amount_in));
            for (path, ceiling) in paths.iter().zip(ceilings) {
                writer.path(path, ceiling, ROUTER, 0);
            }
            if paths.iter().any(|path| path.currency_out() != route.currency_out) {
                writer.commands.convert_all_to(route.currency_out);
            }
            writer.commands.sweep(route.currency_out, recipient, floor);
        }
    }
    writer.refund();
}

struct Writer<'a> {
    commands: &'a mut Commands,
    route: &'a Route,
    /// Currencies that the router may still hold when the paths are done.
    leftovers: BTreeSet<Address>,
}

impl Writer<'_> {
    /// Spends at most `ceiling`; for an exact input, gives `recipient` at least `floor`.
    fn path(&mut self, path: &Path, ceiling: u128, recipient: Address, floor: u128) {
        let exact = self.route.exact;
        let mut runs = path.hops.chunk_by(Hop::chains_into).peekable();
        let mut previous: Option<&Hop> = None;
        while let Some(hops) = runs.next() {
            let (first, last) = (&hops[0], &hops[hops.len() - 1]);
            let (sender_pays, available, ceiling) = match previous {
                None => (self.fund(first.currency_in(), ceiling), U256::from(ceiling), ceiling),
                Some(previous) => {
                    if previous.currency_out() != first.currency_in() {
                        self.commands.convert_all_to(first.currency_in());
                    }
                    (false, WHOLE_BALANCE, previous.amount_out)
                }
            };
            let (recipient, floor) =
                if runs.peek().is_some() { (ROUTER, 0) } else { (recipient, floor) };
            let (amount, limit) = match exact {
                Exact::Input => (available, floor),
                Exact::Output => (U256::from(last.amount_out), ceiling),
            };
            self.commands.swap(Run { hops, exact, amount, limit, recipient, sender_pays });

            // An exact output rarely spends its ceiling, and a v3 pool that runs dry takes only
            // part of an exact input.
            let held = &hops[usize::from(sender_pays)..];
            if exact == Exact::Output {
                self.leftovers.extend((!sender_pays).then(|| first.currency_in()));
            } else if matches!(first.pool.id, PoolId::V3(_)) {
                self.leftovers.extend(held.iter().map(Hop::currency_in));
            }
            previous = Some(last);
        }
    }

    /// Readies `amount` of the input in the form that a path's first pool takes. Returns whether
    /// the pool can be paid straight from the sender.
    fn fund(&mut self, needed: Address, amount: u128) -> bool {
        let given = self.route.currency_in;
        if given == needed {
            return given != Token::NATIVE;
        }
        if given == Token::NATIVE {
            self.commands.wrap(ROUTER, U256::from(amount));
        } else {
            self.commands.pull(given, amount);
            self.commands.convert_all_to(Token::NATIVE);
        }
        false
    }

    /// Returns what is left to the sender; what is left of the input, in the form it came in.
    fn refund(self) {
        let given = self.route.currency_in;
        for currency in self.leftovers {
            let is_input = self.route.paths.iter().any(|path| path.currency_in() == currency);
            match (is_input, given, currency) {
                (true, Token::NATIVE, Token::NATIVE) => {}
                (true, Token::NATIVE, _) => self.commands.convert_all_to(Token::NATIVE),
                (true, _, Token::NATIVE) => self.commands.wrap(SENDER, WHOLE_BALANCE),
                _ => self.commands.sweep(currency, SENDER, 0),
            }
        }
    }
}
