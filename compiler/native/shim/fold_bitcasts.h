// A fold that glslc's newer optimiser has. `uint(int(x))` is common in code that unpacks bits, and is up to 5% of its size.

#pragma once

#include "source/opt/ir_context.h"
#include "source/opt/pass.h"

// Turns a bitcast back to a value's own type into a copy, which `--simplify-instructions` then removes.
class FoldBitcasts : public spvtools::opt::Pass {
public:
    const char* name() const override { return "fold-bitcasts"; }

    Status Process() override {
        Status status = Status::SuccessWithoutChange;
        for (auto& function : *get_module()) {
            function.ForEachInst([&](spvtools::opt::Instruction* instruction) {
                if (fold(instruction)) status = Status::SuccessWithChange;
            });
        }
        return status;
    }

    // No id and no block has changed, and `fold` keeps the uses true.
    spvtools::opt::IRContext::Analysis GetPreservedAnalyses() override {
        using Context = spvtools::opt::IRContext;
        return Context::kAnalysisDefUse | Context::kAnalysisInstrToBlockMapping | Context::kAnalysisDecorations |
               Context::kAnalysisCombinators | Context::kAnalysisCFG | Context::kAnalysisDominatorAnalysis |
               Context::kAnalysisNameMap | Context::kAnalysisConstants | Context::kAnalysisTypes;
    }

private:
    bool fold(spvtools::opt::Instruction* outer) {
        if (outer->opcode() != spv::Op::OpBitcast) return false;
        const auto* inner = get_def_use_mgr()->GetDef(outer->GetSingleWordInOperand(0));
        if (inner->opcode() != spv::Op::OpBitcast) return false;
        const auto* value = get_def_use_mgr()->GetDef(inner->GetSingleWordInOperand(0));
        if (value->type_id() != outer->type_id()) return false;
        outer->SetOpcode(spv::Op::OpCopyObject);
        outer->SetInOperand(0, {value->result_id()});
        context()->AnalyzeUses(outer);
        return true;
    }
};
