//! `devnet`.

use std::fmt::Display;

use bardo_tools::{Code, Error, Result, json};
use bardo_tools_devnet::{Devnet, Facilitator, Info, Options, Selection};
use clap::Args;
use tokio::signal::unix::{SignalKind, signal};

use crate::render;
use crate::session::Session;

#[derive(Args)]
pub(crate) struct Serve {
    /// The loopback port to listen on [default: any free one]
    #[arg(long)]
    port: Option<u16>,

    /// Protocols to deploy besides the usual ones, such as aave,morpho; or all
    #[arg(long, value_name = "PROTOCOLS")]
    with: Option<Selection>,
}

impl Serve {
    pub(super) async fn run(self, session: &Session) -> Result<()> {
        // Catching the signals lets the devnet remove its files, which hold a key.
        let mut interrupt = signal(SignalKind::interrupt()).map_err(failed)?;
        let mut terminate = signal(SignalKind::terminate()).map_err(failed)?;
        tokio::select! {
            outcome = self.serve(session) => outcome,
            _ = interrupt.recv() => Ok(()),
            _ = terminate.recv() => Ok(()),
        }
    }

    async fn serve(self, session: &Session) -> Result<()> {
        let console = session.console;
        let (port, protocols) = (self.port.unwrap_or(0), self.with.unwrap_or_default().0);
        let options = Options { port, protocols, ..Options::default() }
            .on_progress(move |step| console.note(&step.to_string()));
        let devnet = Devnet::start(options).await.map_err(failed)?;
        let facilitator = Facilitator::start(&devnet).await.map_err(failed)?;
        let mut line = json!(devnet.info());
        line["facilitator_url"] = facilitator.url().into();
        console.result(&line, || welcome(devnet.info(), &facilitator))?;
        Err(failed(devnet.exited().await))
    }
}

fn welcome(info: &Info, facilitator: &Facilitator) -> String {
    let tokens = info.tokens.iter().map(|(symbol, address)| [symbol.clone(), address.to_string()]);
    let (url, wallet) = (&info.rpc_url, info.accounts[0].address);
    format!(
        "The devnet is at {url}, with the wallet {wallet}.\n\n{}\n\
         In another terminal:\n\n  export BARDO_CONFIG={}\n  \
         golem-tools call data_get_balance --token USDC\n\n\
         For bardo-a2a to take payments, add this to that file:\n\n{}\nCtrl-C stops it.",
        render::table(["token", "address"], tokens),
        render::shell_word(&info.config.to_string_lossy()),
        facilitator.config_toml(),
    )
}

fn failed(cause: impl Display) -> Error {
    Code::DEVNET_FAILED.error(format!("The devnet failed: {cause}"))
}
