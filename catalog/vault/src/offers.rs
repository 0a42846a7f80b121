//! What the trusted vaults of a token have paid lately.

use bardo_tools_runtime::history::Window;
use bardo_tools_runtime::prelude::*;
use bardo_tools_runtime::yields::{Offer, YIELD_SOURCES, YieldSource};

use crate::known::Known;
use crate::positions::PROTOCOL;
use crate::tools::history::WEEK;
use crate::tools::performance::growth;
use crate::{Vault, abi};

#[linkme::distributed_slice(YIELD_SOURCES)]
static VAULTS: YieldSource = YieldSource {
    protocol: PROTOCOL,
    offers: |ctx, view, token| Box::pin(offers(ctx, view, token)),
};

/// A vault that nobody has used for a week has no measured yield, and is left out.
async fn offers(ctx: &ToolContext, view: &View, token: &Token) -> Result<Vec<Offer>> {
    let known = Known::on(ctx, view).await?;
    let trusted = known.candidates().into_iter().filter(|address| known.trusts(*address));
    let vaults = try_join_all(trusted.map(|address| Vault::at(view, address))).await?;
    let mut vaults: Vec<Vault> = vaults.into_iter().flatten().collect();
    vaults.retain(|vault| vault.asset.address == token.address);
    if vaults.is_empty() {
        return Ok(Vec::new());
    }
    let period = Window::default().or_hours(WEEK).resolve(view).await?;
    let offers = vaults.iter().map(|vault| async move {
        let total = view.try_read(vault.address(), abi::totalAssetsCall {});
        let (growth, total) = try_join!(growth(ctx, view, vault, period), total)?;
        let apy = growth.and_then(|growth| Offer::apy(growth.apy_percent?));
        Result::<_>::Ok(apy.map(|apy_percent| Offer {
            protocol: PROTOCOL,
            id: vault.share.address.to_string(),
            venue: vault.share.address,
            apy_percent,
            basis: "the past growth of its share price, over up to a week",
            deposits: total.map(|total| token.amount(total)),
            fixed_until: None,
            withdrawal_waits: false,
            tool: "vault_deposit",
        }))
    });
    Ok(try_join_all(offers).await?.into_iter().flatten().collect())
}
