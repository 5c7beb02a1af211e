#pragma once

#include "core/model/model.h"
#include "core/runtime/tensor.h"

#include <optional>
#include <type_traits>

namespace tensorstep {
class Node;
}

namespace tensorstep::foreign {

/// A tensor on its way to the other process. It may be no value, and holds no payload.
struct Operand {
    Tensor value;
    /// Set for a constant: the other process keeps it under this key, so that it is sent once.
    std::optional<TensorId> constant;
};

/// The node's inputs by position, omitted ones included.
std::vector<Operand> inputsOf(const Node& node);

/// A request or a reply: values that are taken in the order and with the types in which they were put.
/// Taking checks the bounds, since a reply comes from a process that foreign code may have corrupted.
class Message {
public:
    template <class... Values>
    static Message of(const Values&... values)
    {
        Message message;
        (message.put(values), ...);
        return message;
    }

    template <class T>
    void put(const T& value)
    {
        if constexpr (std::is_same_v<T, Operand>) {
            operands_.push_back(value);
        } else if constexpr (std::is_same_v<T, Tensor>) {
            operands_.push_back({value});
        } else if constexpr (requires { value.size(); }) {
            put(static_cast<uint64_t>(value.size()));
            if constexpr (std::is_arithmetic_v<typename T::value_type>) {
                append(value.data(), value.size() * sizeof(*value.data()));
            } else {
                for (const auto& item : value) {
                    put(item);
                }
            }
        } else {
            static_assert(std::is_trivially_copyable_v<T> && !std::is_pointer_v<T> && !std::is_array_v<T>);
            append(&value, sizeof value);
        }
    }

    /// An Operand is taken as a Tensor.
    template <class T>
    T take()
    {
        if constexpr (std::is_same_v<T, Tensor>) {
            return takeTensor();
        } else if constexpr (std::is_same_v<T, std::string>) {
            return std::string(asText(takeBytes(take<uint64_t>())));
        } else if constexpr (std::is_same_v<T, bool>) {
            return take<uint8_t>() != 0;
        } else if constexpr (requires(T list) { list.size(); }) {
            T list;
            for (auto count = take<uint64_t>(); count > 0; --count) {
                list.push_back(take<typename T::value_type>());
            }
            return list;
        } else {
            return loadUnaligned<T>(takeBytes(sizeof(T)).data());
        }
    }

private:
    friend class Connection;

    void append(const void* data, size_t size);
    ByteSpan takeBytes(uint64_t count);
    Tensor takeTensor();

    std::string fields_;
    /// Apart from the fields, so that their bytes are not copied.
    std::vector<Operand> operands_;
    size_t bytesTaken_ = 0;
    size_t operandsTaken_ = 0;
};

} // namespace tensorstep::foreign
