// A whole tree of phasers in one call.
#ifndef PHASER_TREE_HPP
#define PHASER_TREE_HPP

#include <phaser/phaser.hpp>
#include <phaser/tree.h>

#include <vector>

namespace phaser
{

// phaser_shape_t. `domains` is empty, or holds `levels` numbers for each party.
struct shape {
    int fan_in = 0;
    int levels = 0;
    std::vector<int> domains{};
};

struct tree {
    phaser root;
    std::vector<party> parties;
};

[[nodiscard]] inline tree create_tree(int parties, const shape &grouping, options settings)
{
    if (parties < 1 || std::ssize(grouping.domains) != std::int64_t{parties} * grouping.levels)
        detail::throw_error(PHASER_INVALID);
    const phaser_shape_t native_shape{grouping.fan_in, grouping.levels, grouping.domains.data()};
    std::vector<phaser_party_t *> handles(static_cast<std::size_t>(parties));
    const auto create = [&](phaser_t **out, const phaser_options_t *native) {
        return phaser_create_tree(out, parties, handles.data(), &native_shape, native);
    };
    tree made{phaser(std::move(settings), create), {}};
    made.parties.reserve(handles.size());
    for (phaser_party_t *handle : handles)
        made.parties.push_back(made.root.adopt(handle, PHASER_SIGNAL_WAIT));
    return made;
}

[[nodiscard]] inline tree create_tree(int parties, const shape &grouping = {})
{
    return create_tree(parties, grouping, {});
}

} // namespace phaser

#endif
