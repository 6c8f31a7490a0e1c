#include "ops/tensor/axes.h"

static bool pick(sk_axes *picked, int axis, const sk_argument *argument, stoker_error *error) {
    for (int i = 0; i < picked->count; i++)
        if (picked->axes[i] == axis)
            return sk_misuse(error, "argument '%s' names axis %d twice", argument->name, axis);
    picked->axes[picked->count++] = axis;
    return true;
}

bool sk_read_axes(const sk_call *call, const sk_tensor *tensor, const sk_argument *numbers,
                  const sk_argument *names, sk_axes *picked) {
    picked->count = 0;
    sk_numbers list = sk_list(call, numbers);
    for (int64_t i = 0; i < list.count; i++) {
        int axis = (int)sk_at(list, i);
        if (axis < -tensor->ndim || axis >= tensor->ndim)
            return sk_misuse(call->error, "argument '%s' names axis %d, but the input has %d axes",
                             numbers->name, axis, tensor->ndim);
        if (!pick(picked, axis < 0 ? axis + tensor->ndim : axis, numbers, call->error))
            return false;
    }
    const char *letter = sk_given(call->node, numbers) ? NULL : sk_string(call->node, names);
    for (; letter && *letter; letter++) {
        int axis = sk_layout_axis(tensor->layout, *letter);
        if (axis < 0)
            return sk_misuse(call->error, "argument '%s' names axis %c, but the layout is '%s'",
                             names->name, *letter, tensor->layout);
        if (!pick(picked, axis, names, call->error))
            return false;
    }
    return true;
}

bool sk_assume_image_layout(sk_tensor *tensor, const char *four_axes, stoker_error *error) {
    const char *usual[SK_MAX_DIMS + 1] = {[2] = "HW", "HWC", four_axes, "FDHWC"};
    if (!tensor->layout[0] && usual[tensor->ndim])
        sk_layout_copy(tensor->layout, usual[tensor->ndim]);
    if (sk_layout_axis(tensor->layout, 'H') >= 0 && sk_layout_axis(tensor->layout, 'W') >= 0)
        return true;
    return sk_bad_data(error,
                       "the input must be an image with H and W axes, but has %d axes and the "
                       "layout '%s'%s",
                       tensor->ndim, tensor->layout, tensor->ndim == 1 ? "; was it decoded?" : "");
}
