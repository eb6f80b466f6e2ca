// For `member-in-header`, whose line of the same number is too short to hold this member.
struct Light { float brightness; };
