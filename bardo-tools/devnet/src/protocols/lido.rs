//! Stand-ins for Lido's stETH, wstETH and withdrawal queue.

use alloy_primitives::{U256, uint};
use alloy_sol_types::sol;

use crate::error::Result;
use crate::setup::Setup;
use crate::toolchain::{Build, SOLC_0_8_26, source};
use crate::{Admin, Listing};

sol! {
    function STETH() returns (address);
    function WSTETH() returns (address);
    function stEthPerToken() returns (uint256);
    function setStakingLimit(uint256 ceiling, uint256 growthPerBlock);
    function report(int64 gainPpm, bool finalizes);
}

const BUILD: Build = Build {
    name: "lido",
    compiler: SOLC_0_8_26,
    via_ir: false,
    sources: &[source!("Lido.sol")],
    imports: &[],
};

const ETHER: U256 = uint!(1_000_000_000_000_000_000_U256);
const STAKE_LIMIT_ETHER: u64 = 150_000;
const REGROWTH_ETHER: u64 = 23;
/// What pays the rewards, which no validator earns here.
const RESERVE_ETHER: u64 = 2_000_000;
/// About 3% a year.
const DAILY_GAIN_PPM: i64 = 80;

pub(super) async fn deploy(setup: &mut Setup<'_>) -> Result<()> {
    let built = BUILD.compile(setup.cache).await?;
    setup.announce("Lido");
    let code = built.bytecode("WithdrawalQueue.json")?;
    let queue = setup.deploy_as("lido_withdrawal_queue", code, ()).await?;
    let steth = setup.admin.call(queue, STETHCall {}).await?;
    let wsteth = setup.admin.call(queue, WSTETHCall {}).await?;
    setup.record("lido_steth", steth);
    setup.record("lido_wsteth", wsteth);

    let (admin, ether) = (&setup.admin, |whole: u64| U256::from(whole) * ETHER);
    let (ceiling, growth) = (ether(STAKE_LIMIT_ETHER), ether(REGROWTH_ETHER));
    admin.execute(steth, setStakingLimitCall { ceiling, growthPerBlock: growth }).await?;
    admin.set_balance(steth, ether(RESERVE_ETHER)).await?;
    admin.report_to_lido(DAILY_GAIN_PPM, false).await?;

    let rate = f64::from(admin.call(wsteth, stEthPerTokenCall {}).await?) / f64::from(ETHER);
    let usd = setup.info().listings["WETH"].usd;
    let staked = Listing::new("Liquid staked Ether 2.0", 18, usd);
    let wrapped = Listing::new("Wrapped liquid staked Ether 2.0", 18, usd * rate);
    setup.list("stETH", steth, staked.backed_by("WETH")).await?;
    setup.list("wstETH", wsteth, wrapped.backed_by("stETH")).await
}

impl Admin {
    /// Plays the report of Lido's oracle on one day: stETH rebases by so many millionths, and every
    /// waiting withdrawal is finalised or not. The clock and the feeds do not move.
    ///
    /// # Panics
    ///
    /// On a chain without [`Protocol::Lido`](crate::Protocol::Lido).
    pub async fn report_to_lido(&self, gain_ppm: i64, finalizes: bool) -> Result<()> {
        let call = reportCall { gainPpm: gain_ppm, finalizes };
        self.execute(self.info.contract("lido_steth"), call).await.map(drop)
    }
}
