#pragma once

// Phrases that several checks use.

#include "core/base/text.h"
#include "core/model/model.h"

namespace tensorstep::diagnosis {

inline std::string nameOf(const Model& model, NodeId id)
{
    return describe(id, model.codeOf(id));
}

inline std::string nameOf(const Model& model, TensorId id)
{
    return describe(id.tensor, model.at(id));
}

/// With a capital and a final stop.
inline std::string sentence(std::string text)
{
    if (!text.empty() && text[0] >= 'a' && text[0] <= 'z') {
        text[0] = static_cast<char>(text[0] - 'a' + 'A');
    }
    return text.empty() || text.ends_with('.') ? text : text + '.';
}

/// Appends another sentence, if there is one.
inline void addSentence(std::string& paragraph, const std::string& text)
{
    paragraph += (paragraph.empty() || text.empty() ? "" : " ") + sentence(text);
}

} // namespace tensorstep::diagnosis
