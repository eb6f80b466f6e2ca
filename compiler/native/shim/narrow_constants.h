// Mends a fault of glslang's. With only the 8- and 16-bit storage extensions, it makes `float16_t(1)` a conversion of a
// float constant that still holds the int. It then reads that as a double, half of which is memory that nothing wrote.

#pragma once

#include <cmath>

#include "glslang/Include/intermediate.h"

// Gives each constant that is converted the value of its own type.
class MendNarrowConstants : public glslang::TIntermTraverser {
public:
    bool visitUnary(glslang::TVisit, glslang::TIntermUnary* node) override {
        const auto* constant = node->getOperand()->getAsConstantUnion();
        if (node->getOp() != glslang::EOpConvNumeric || !constant) return true;
        // A copy shares its elements.
        glslang::TConstUnionArray elements = constant->getConstArray();
        for (int index = 0; index < elements.size(); index++) mend(elements[index], constant->getBasicType());
        return true;
    }

private:
    static void mend(glslang::TConstUnion& element, glslang::TBasicType type) {
        const bool is_real = element.getType() == glslang::EbtDouble;
        if (type == glslang::EbtFloat && !is_real) {
            const bool is_unsigned = element.getType() == glslang::EbtUint64;
            element.setDConst(is_unsigned ? double(element.getU64Const()) : double(whole_number(element)));
        } else if (type == glslang::EbtInt) {
            element.setIConst(int(whole_number(element)));
        } else if (type == glslang::EbtUint) {
            element.setUConst(unsigned(whole_number(element)));
        }
    }

    static long long whole_number(const glslang::TConstUnion& element) {
        switch (element.getType()) {
            case glslang::EbtBool: return element.getBConst();
            case glslang::EbtInt8: return element.getI8Const();
            case glslang::EbtUint8: return element.getU8Const();
            case glslang::EbtInt16: return element.getI16Const();
            case glslang::EbtUint16: return element.getU16Const();
            case glslang::EbtInt: return element.getIConst();
            case glslang::EbtUint: return element.getUConst();
            case glslang::EbtInt64: return element.getI64Const();
            case glslang::EbtUint64: return static_cast<long long>(element.getU64Const());
            // GLSL leaves the result undefined for a number that does not fit.
            default: return std::abs(element.getDConst()) < 1e18 ? static_cast<long long>(element.getDConst()) : 0;
        }
    }
};
