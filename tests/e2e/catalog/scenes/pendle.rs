//! PT, YT and liquidity to sell, redeem and report on.

use super::Scene;

pub(super) async fn set(scene: &mut Scene<'_>) {
    let purchases: &[&str] = match scene.tool.name {
        "pendle_sell_pt" => &["pendle_buy_pt"],
        "pendle_sell_yt" => &["pendle_buy_yt"],
        "pendle_remove_lp" => &["pendle_add_lp"],
        "pendle_redeem" | "pendle_get_position" => &["pendle_buy_pt", "pendle_buy_yt"],
        _ => &[],
    };
    for purchase in purchases {
        scene.write_example(purchase).await;
    }
}
