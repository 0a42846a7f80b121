//! The devnet's compiler, for contracts that live elsewhere.

use crate::Options;
use crate::cache::Cache;
use crate::error::Result;
use crate::toolchain::{Build, SOLC_0_8_26};

/// The creation code of `contract`, from `sources` given as file name and text, by solc 0.8.26 with
/// the optimiser on. The result is cached.
pub async fn compile(
    contract: &'static str,
    sources: &'static [(&'static str, &'static str)],
) -> Result<Vec<u8>> {
    let options = Options::default();
    let build =
        Build { name: contract, compiler: SOLC_0_8_26, via_ir: false, sources, imports: &[] };
    build.compile(&Cache::open(&options)?).await?.bytecode(&format!("{contract}.json"))?.to_bytes()
}
