//! The checked-in code of the lens.

use alloy_primitives::hex;

const SOURCES: &[(&str, &str)] = &[("PoolLens.sol", include_str!("../../contracts/PoolLens.sol"))];

#[tokio::test]
async fn the_lens_is_what_its_source_compiles_to() {
    let compiled = hex::encode(bardo_tools_devnet::compile("PoolLens", SOURCES).await.unwrap());
    let checked_in = include_str!("../../contracts/PoolLens.hex").trim();
    assert!(compiled == checked_in, "contracts/PoolLens.hex is stale. It should be:\n{compiled}");
}
