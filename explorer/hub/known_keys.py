"""The keys of a model's settings that the app does not read. One that is not here is refused.

They follow the sources of `transformers`, and the files that its releases have written.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class KnownKeys:
    harmless: frozenset[str]  # with any value, these change neither tokens nor logits
    off: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)  # harmless with these values
    edit: str = ""  # the remedy for another value, unless only another model will do


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _off(names: str, *values: Any) -> dict[str, tuple[Any, ...]]:
    return dict.fromkeys(names.split(), (None, *values))


GENERATION = KnownKeys(
    _words("""
        _from_model_config _commit_hash transformers_version pad_token_id decoder_start_token_id
        use_cache cache_implementation cache_config max_cache_len compile_config disable_compile
        low_memory prefill_chunk_size continuous_batching_config return_legacy_cache
        attn_implementation output_attentions output_hidden_states output_scores output_logits
        return_dict_in_generate renormalize_logits remove_invalid_values
        is_assistant num_assistant_tokens num_assistant_tokens_schedule assistant_early_exit
        assistant_confidence_threshold assistant_lookbehind target_lookbehind
        prompt_lookup_num_tokens max_matching_ngram_size
    """)
    # Defaults for what the user sets here, with the dials or the arguments of `write`.
    | _words("do_sample temperature top_k top_p max_length max_new_tokens num_return_sequences")
    # These matter only in a beam search, which is refused.
    | _words("early_stopping length_penalty diversity_penalty"),
    _off("repetition_penalty encoder_repetition_penalty typical_p guidance_scale", 1)
    | _off("num_beams num_beam_groups", 1)
    | _off("min_length min_new_tokens no_repeat_ngram_size encoder_no_repeat_ngram_size", 0)
    | _off("min_p epsilon_cutoff eta_cutoff penalty_alpha", 0)
    | _off("bad_words_ids force_words_ids suppress_tokens begin_suppress_tokens stop_strings", [])
    | _off("token_healing use_mtp", False)
    | _off("forced_bos_token_id forced_eos_token_id forced_decoder_ids sequence_bias constraints")
    | _off("exponential_decay_length_penalty watermarking_config dola_layers top_h max_time")
    | _off("assistant_ensemble_weight speculation_type")
    | {"generation_kwargs": (None, {})},
    "The app draws tokens by temperature, top-k and top-p alone. Remove the key, which leaves the "
    "model as it is.",
)

CONFIG = KnownKeys(
    # Where the model came from, and how a program stores or runs it.
    _words("""
        _name_or_path name_or_path _commit_hash transformers_version transformers.js_config
        unsloth_version unsloth_fixed is_llama_config task_specific_params finetuning_task prefix
        dtype torch_dtype use_bfloat16 torchscript tf_legacy_loss return_dict output_past
        _attn_implementation _attn_implementation_autoset _attn_implementation_internal
        _flash_attn_2_enabled experts_implementation _experts_implementation_internal
        chunk_size_feed_forward pretraining_tp reorder_and_upcast_attn is_decoder
        n_ctx max_sequence_length unk_token_id sep_token_id cls_token_id mask_token_id
    """)
    # For training.
    | _words("""
        initializer_range attention_dropout attn_pdrop embd_pdrop resid_pdrop loss_type
        gradient_checkpointing
    """)
    # For a classifier's head, whose tensors are refused.
    | _words("""
        num_labels _num_labels id2label label2id problem_type classifier_dropout summary_type
        summary_use_proj summary_activation summary_proj_to_labels summary_first_dropout
        predict_special_tokens
    """)
    # Older files keep the settings for writing here. They are checked as such where they count.
    | GENERATION.harmless
    | GENERATION.off.keys(),
    _off("add_cross_attention is_encoder_decoder tie_encoder_decoder", False)
    | _off("scale_attn_by_inverse_layer_idx attention_bias mlp_bias rope_interleaved", False)
    | _off("auto_map quantization_config pruned_heads per_layer_config", {})
    | _off("sliding_window attention_chunk_size cross_attention_hidden_size transformers_weights")
    | _off("n_special", 0)
    | {"is_causal": (True,)},
)

VIT = KnownKeys(
    CONFIG.harmless - {"problem_type"}
    | _words("hidden_dropout_prob attention_probs_dropout_prob bos_token_id eos_token_id")
    # For the heads of other tasks, and for models that have tokens.
    | _words("encoder_stride pooler_output_size pooler_act tie_word_embeddings tokenizer_class"),
    {**CONFIG.off, "is_causal": (None, False), "qkv_bias": (True,)}
    | _off("problem_type", "single_label_classification"),  # the others have no softmax
)

PROCESSOR = KnownKeys(
    _words("""
        processor_class _processor_class _valid_processor_keys do_convert_rgb default_to_square
        data_format input_data_format device return_tensors disable_grouping crop_size pad_size
    """),
    _off("do_center_crop do_pad", False) | _off("auto_map", {}) | _off("image_seq_length"),
)

ROTARY = KnownKeys(_words("rope_type type rope_theta partial_rotary_factor"))

ADAPTER = KnownKeys(
    # Where it came from, how it trained, and which maps it has, which its tensors tell too.
    _words("""
        task_type auto_mapping peft_version inference_mode lora_dropout fan_in_fan_out eva_config
        target_modules exclude_modules layers_to_transform layers_pattern megatron_core
        qalora_group_size runtime_config ensure_weight_tying
    """),
    {"bias": ("none",), "revision": ("main",)},
)

TOKENIZER = KnownKeys(
    _words("""
        name_or_path _commit_hash backend is_local local_files_only files_loaded verbose use_fast
        from_slow trust_remote_code revision processor_class model_input_names vocab_size errors
        tokenizer_file vocab_file merges_file special_tokens_map_file full_tokenizer_file
        _from_auto _from_pipeline sp_model_kwargs spaces_between_special_tokens trim_offsets
    """)
    # For batches, and for what is added after a text. The post-processor decides on the start.
    | _words("""
        model_max_length max_len max_length stride truncation truncation_side truncation_strategy
        padding padding_side pad_to_multiple_of pad_token_type_id return_tensors
        add_bos_token add_eos_token
    """)
    # For chats. The template is read by itself, and only where it is used.
    | _words("""
        chat_template response_template response_schema use_default_system_prompt
        chat_control_tokens sanitize_control_tokens
    """)
    # Only BERT's classes read these, and tokenizer.json has the same rules.
    | _words("do_lower_case do_basic_tokenize never_split strip_accents tokenize_chinese_chars"),
    _off("auto_map", {})
    | _off("fast_tokenizer_files init_inputs", [])
    | _off("fix_mistral_regex", False)
    | _off("clean_up_tokenization_spaces_for_bpe_even_though_it_will_corrupt_output", False),
    "Remove the key, if the tokenizer's files hold all its rules.",
)
