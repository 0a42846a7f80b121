//! The five listed tokens and their price feeds.

use alloy_primitives::{Address, I256, U256};
use alloy_sol_types::sol;

use super::{BUILD, uniswap, usdc};
use crate::Listing;
use crate::error::Result;
use crate::info::feed_name;
use crate::setup::Setup;
use crate::toolchain::Artifacts;

sol! {
    function mint(address to, uint256 amount);
    function deposit();
    function transfer(address to, uint256 amount);
}

const FEED_DECIMALS: u8 = 8;
/// How many times an account's holding the market maker starts with.
const INVENTORY_MULTIPLE: u64 = 10_000;

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Token {
    pub(crate) symbol: &'static str,
    pub(crate) name: &'static str,
    pub(crate) decimals: u8,
    pub(crate) usd: f64,
    /// The whole tokens that each account starts with.
    holding: u64,
}

impl Token {
    /// The whole tokens that so many USD buy, in raw units.
    pub(crate) fn worth(self, usd: u32) -> U256 {
        U256::from(f64::from(usd) / self.usd) * raw(1, self.decimals)
    }
}

pub(crate) const WETH: Token =
    Token { symbol: "WETH", name: "Wrapped Ether", decimals: 18, usd: 3_000.0, holding: 100 };
pub(crate) const USDC: Token =
    Token { symbol: "USDC", name: "USD Coin", decimals: 6, usd: 1.0, holding: 1_000_000 };
pub(super) const USDT: Token =
    Token { symbol: "USDT", name: "Tether USD", decimals: 6, usd: 1.0, holding: 1_000_000 };
pub(super) const DAI: Token =
    Token { symbol: "DAI", name: "Dai Stablecoin", decimals: 18, usd: 1.0, holding: 1_000_000 };
pub(crate) const WBTC: Token =
    Token { symbol: "WBTC", name: "Wrapped BTC", decimals: 8, usd: 60_000.0, holding: 10 };
/// The native coin, which only v4 pools hold.
pub(super) const ETH: Token = Token { symbol: "ETH", name: "Ether", ..WETH };

pub(crate) const LISTED: [Token; 5] = [WETH, USDC, USDT, DAI, WBTC];

pub(super) async fn deploy(setup: &mut Setup<'_>, built: &Artifacts) -> Result<()> {
    let maker = setup.info().contract("market_maker");
    let accounts: Vec<_> = setup.info().accounts.iter().map(|account| account.address).collect();

    for token in LISTED {
        let holding = raw(token.holding, token.decimals);
        let inventory = holding * U256::from(INVENTORY_MULTIPLE);
        let address = if token == WETH {
            deploy_weth(setup, maker, inventory).await?
        } else {
            let address = deploy_mintable(setup, built, token).await?;
            setup.admin.execute(address, mintCall { to: maker, amount: inventory }).await?;
            address
        };
        setup.admin.fund(address, &accounts, holding).await?;
        let listing = Listing::new(token.name, token.decimals, token.usd);
        setup.list(token.symbol, address, listing).await?;
    }
    Ok(())
}

impl Setup<'_> {
    /// Puts a token on the list, with a feed of its own.
    pub(crate) async fn list(&mut self, symbol: &str, at: Address, listing: Listing) -> Result<()> {
        let feed = BUILD.compile(self.cache).await?.bytecode("MockV3Aggregator.json")?;
        let args = (U256::from(FEED_DECIMALS), feed_answer(listing.usd));
        self.deploy_as(&feed_name(symbol), feed, args).await?;
        self.admin.info.tokens.insert(symbol.to_owned(), at);
        self.admin.info.listings.insert(symbol.to_owned(), listing);
        Ok(())
    }
}

async fn deploy_mintable(setup: &Setup<'_>, built: &Artifacts, token: Token) -> Result<Address> {
    let artifact = match token.symbol {
        "USDC" => return usdc::deploy(setup).await,
        "USDT" => "TetherLikeToken.json",
        _ => "PlainToken.json",
    };
    let args = (token.name, token.symbol, U256::from(token.decimals));
    setup.deploy(built.bytecode(artifact)?, args).await
}

async fn deploy_weth(setup: &Setup<'_>, maker: Address, amount: U256) -> Result<Address> {
    let package = uniswap::V2_PERIPHERY.fetch(setup.cache).await?;
    let weth = setup.deploy(package.bytecode("build/WETH9.json")?, ()).await?;

    let (admin, deployer) = (&setup.admin, setup.admin.deployer());
    admin.fund(Address::ZERO, &[deployer], amount).await?;
    admin.send(deployer, weth, depositCall {}, amount).await?;
    admin.execute(weth, transferCall { to: maker, amount }).await?;
    Ok(weth)
}

/// Whole tokens in raw units.
pub(super) fn raw(whole: u64, decimals: u8) -> U256 {
    U256::from(whole) * U256::from(10).pow(U256::from(decimals))
}

/// A USD price as a feed reports it.
pub(crate) fn feed_answer(usd: f64) -> I256 {
    let magnitude = I256::from_raw(U256::from(usd.abs() * 10f64.powi(FEED_DECIMALS.into())));
    if usd < 0.0 { -magnitude } else { magnitude }
}
