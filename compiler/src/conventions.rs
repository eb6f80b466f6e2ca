//! What a renderer expects of its shaders besides their format.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Stage;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Conventions {
    pub flip_y: bool,
    pub depth_range: DepthRange,
    pub slots: Option<SlotRules>,
    /// In Metal, each descriptor set is an argument buffer.
    pub argument_buffers: bool,
    /// How many views one draw has.
    pub views: Option<u32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DepthRange {
    // The source's depth stays as it is.
    #[default]
    ZeroToOne,
    // From 0 to 1 in the source.
    MinusOneToOne,
    // To 0 to 1 in the code.
    FromMinusOneToOne,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SlotRules {
    Sdl3,
}

impl Conventions {
    pub fn moves_positions(self) -> bool {
        self.flip_y || self.depth_range != DepthRange::ZeroToOne
    }

    /// Drops the conventions that mean nothing to this stage's pipeline.
    pub fn for_pipeline_of(self, stage: Stage) -> Self {
        if stage <= Stage::Fragment {
            return self;
        }
        Self { slots: self.slots, argument_buffers: self.argument_buffers, ..Self::default() }
    }

    /// Drops the conventions that mean nothing to the stage itself.
    pub fn for_stage(self, stage: Stage) -> Self {
        if stage.writes_positions() {
            return self;
        }
        Self { flip_y: false, depth_range: DepthRange::ZeroToOne, ..self.for_pipeline_of(stage) }
    }
}
