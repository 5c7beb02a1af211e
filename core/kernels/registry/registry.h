#pragma once

#include "core/runtime/node.h"
#include "core/runtime/resolver.h"

#include <functional>
#include <limits>
#include <map>
#include <string>
#include <vector>

namespace tensorstep::kernels {

/// A set of element types.
class Types {
public:
    constexpr Types() = default;
    constexpr Types(DataType type) : bits_(isKnown(type) ? 1U << static_cast<int>(type) : 0) {}

    constexpr bool contains(DataType type) const { return (bits_ & Types(type).bits_) != 0; }
    constexpr Types operator|(Types other) const { return Types(bits_ | other.bits_); }
    constexpr bool operator==(const Types&) const = default;
    static constexpr Types any() { return Types((1U << kDataTypeCount) - 1); }

private:
    constexpr explicit Types(uint32_t bits) : bits_(bits) {}
    uint32_t bits_ = 0;
};

/// "int8|int4", or "any".
std::string toString(Types types);

/// A prepared kernel: computes the outputs from the current inputs.
using Eval = std::function<void(Node&)>;

/// Either `void kernel(Node&)`, which does all its work at each step, or `Eval kernel(Node&)`, which checks and
/// precomputes once and is called again only when an input's shape or a constant input has changed.
class Kernel {
public:
    Kernel(void (*evaluate)(Node&)) : evaluate_(evaluate) {}
    Kernel(Eval (*prepare)(Node&)) : prepare_(prepare) {}

    Eval prepare(Node& node) const { return prepare_ != nullptr ? prepare_(node) : Eval(evaluate_); }

private:
    void (*evaluate_)(Node&) = nullptr;
    Eval (*prepare_)(Node&) = nullptr;
};

/// One combination of operand types, and its kernel.
struct Form {
    /// The leading inputs. Later ones, and omitted ones, are for the kernel to check.
    std::vector<Types> inputs;
    /// The first output, if there is one.
    Types output;
    Kernel kernel;
};

/// "int8, int8|int4 → int8"
std::string toString(const Form& form);

struct Range {
    static constexpr int kMany = std::numeric_limits<int>::max();

    constexpr Range(int exactly) : min(exactly), max(exactly) {}
    constexpr Range(int least, int most) : min(least), max(most) {}

    int min;
    int max;
};

struct Arity {
    Range inputs;
    Range outputs;
};

enum class KernelSet : uint8_t { Fast, Reference };

/// The native kernels, by operator and operand types. Registration is explicit, because linkers drop
/// self-registering objects from static libraries.
class Registry {
public:
    struct Entry {
        Arity arity{0, 0};
        /// The first that matches runs.
        std::vector<Form> forms;
        std::vector<Form> tunedForms;
    };
    /// A builtin code, or Op::Custom and a name.
    using Key = std::pair<Op, std::string>;

    /// Adding to an operator again appends forms.
    void add(Op op, Arity arity, std::vector<Form> forms);
    void addCustom(const std::string& name, Arity arity, std::vector<Form> forms);
    /// A faster kernel with the same results. It declines a node by returning an empty Eval, and the reference runs.
    void addTuned(Op op, std::vector<Form> forms);
    void addTunedCustom(const std::string& name, std::vector<Form> forms);

    const std::map<Key, Entry>& entries() const { return entries_; }

    /// A registration for `Interpreter::addNode`: it picks its form when prepared. Fails for an unknown operator.
    Registration registration(const OperatorCode& code, KernelSet set = KernelSet::Reference) const;
    /// The reference form for a node of a model, or null.
    const Form* formFor(const Model& model, NodeId id) const;
    /// Offers the nodes that have a form, and declines the other nodes of known operators. Refers to this registry.
    Resolver::Provider provider(KernelSet set) const;

private:
    const Entry* find(const OperatorCode& code) const;
    void append(const Key& key, Arity arity, std::vector<Form> forms);

    std::map<Key, Entry> entries_;
};

/// Every family's kernels.
const Registry& builtinRegistry();

} // namespace tensorstep::kernels
