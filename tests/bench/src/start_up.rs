//! Building a registry of 200 tools, beside building `rmcp`'s `ToolRouter` of 200.
//!
//! Each tool has six fields in and ten out. Our registry loads the real catalog as well.

use std::hint::black_box;
use std::time::Instant;

use bardo_tools::ToolRegistry;
use bardo_tools::prelude::*;
use rmcp::handler::server::wrapper::{Json, Parameters};
use rmcp::tool_router;

use crate::calls::{Fill, Order, fill, large_tool};
use crate::report::Report;
use crate::timing::{Nanos, medians};

struct Peer;

macro_rules! tools {
    ($($name:ident)*) => {
        $(
            large_tool!($name);

            /// `rmcp` keeps a schema for each type, and real tools have types of their own.
            mod $name {
                #[bardo_tools::input]
                #[serde(transparent)]
                pub(super) struct In(pub(super) super::Order);

                #[bardo_tools::output]
                #[serde(transparent)]
                pub(super) struct Out(pub(super) super::Fill);
            }
        )*

        #[tool_router]
        impl Peer {$(
            #[rmcp::tool(description = "Fills an order.")]
            async fn $name(&self, Parameters(order): Parameters<$name::In>) -> Json<$name::Out> {
                Json($name::Out(fill(order.0)))
            }
        )*}
    };
}

tools! {
    t000 t001 t002 t003 t004 t005 t006 t007 t008 t009 t010 t011 t012 t013 t014 t015 t016 t017 t018
    t019 t020 t021 t022 t023 t024 t025 t026 t027 t028 t029 t030 t031 t032 t033 t034 t035 t036 t037
    t038 t039 t040 t041 t042 t043 t044 t045 t046 t047 t048 t049 t050 t051 t052 t053 t054 t055 t056
    t057 t058 t059 t060 t061 t062 t063 t064 t065 t066 t067 t068 t069 t070 t071 t072 t073 t074 t075
    t076 t077 t078 t079 t080 t081 t082 t083 t084 t085 t086 t087 t088 t089 t090 t091 t092 t093 t094
    t095 t096 t097 t098 t099 t100 t101 t102 t103 t104 t105 t106 t107 t108 t109 t110 t111 t112 t113
    t114 t115 t116 t117 t118 t119 t120 t121 t122 t123 t124 t125 t126 t127 t128 t129 t130 t131 t132
    t133 t134 t135 t136 t137 t138 t139 t140 t141 t142 t143 t144 t145 t146 t147 t148 t149 t150 t151
    t152 t153 t154 t155 t156 t157 t158 t159 t160 t161 t162 t163 t164 t165 t166 t167 t168 t169 t170
    t171 t172 t173 t174 t175 t176 t177 t178 t179 t180 t181 t182 t183 t184 t185 t186 t187 t188 t189
    t190 t191 t192 t193 t194 t195 t196 t197 t198 t199
}

fn registry() -> ToolRegistry {
    ToolRegistry::builder().profile("development").build().expect("a registry")
}

pub(crate) async fn run(report: &mut Report) {
    assert_eq!(Peer::tool_router().list_all().len(), 200);
    let [ours, peer] = medians(async || [from_cold(registry), from_cold(Peer::tool_router)]).await;
    let what = format!("Building a registry of {} tools", registry().tools().len());
    report.faster(&what, ours, ("rmcp, 200 tools", peer), 10.0);

    // The peer builds its schemas at once, and we on first use. A process does that only once.
    let with_schemas = from_cold(|| {
        let registry = registry();
        let fixtures = registry.tools().filter(|tool| tool.module == module_path!());
        fixtures.map(|tool| (tool.input_schema(), tool.output_schema())).collect::<Vec<_>>()
    });
    report.beside("  the same, and the schemas of 200 (one sample)", with_schemas, ("rmcp", peer));
}

/// Times `build` on a new thread, because the peer caches its schemas for each thread.
fn from_cold<T: 'static>(build: fn() -> T) -> Nanos {
    let timed = std::thread::spawn(move || {
        let start = Instant::now();
        let _built = black_box(build());
        Nanos(start.elapsed().as_secs_f64() * 1e9)
    });
    timed.join().expect("the build succeeds")
}
