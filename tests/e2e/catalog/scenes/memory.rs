//! An execution that waits for its outcome.

use bardo_tools::catalog::linked_tool;

use super::Scene;

const EXECUTION: &str = "mem_0123456789abcdef";

pub(super) async fn set(scene: &mut Scene<'_>) {
    if scene.mentions(EXECUTION) {
        let tool = linked_tool("memory_record_execution").unwrap();
        let mut execution = scene.golem.call(tool.name, tool.example()).await.unwrap();
        scene.replace(EXECUTION, execution["id"].take());
    }
}
